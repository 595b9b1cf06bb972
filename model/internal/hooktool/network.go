package hooktool

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
)

type addressJSON struct {
	Hostname string `json:"hostname"`
	Value    string `json:"value"`
	CIDR     string `json:"cidr"`
}

type interfaceJSON struct {
	MAC       string        `json:"mac-address"`
	Name      string        `json:"interface-name"`
	Addresses []addressJSON `json:"addresses"`
}

func (c *Context) networkGet(t *call) error {
	given := t.StringP("relation", "r", "", "")
	bind, ingress := t.Bool("bind-address", false, ""), t.Bool("ingress-address", false, "")
	t.BoolVar(bind, "primary-address", false, "")
	_, err := t.parse(1, 1)
	if err == nil && *given != "" {
		_, err = c.relation(*given)
	}
	switch u := c.Unit; {
	case err != nil:
		return err
	case *bind:
		return emit(t, u.Address)
	case *ingress:
		return emit(t, u.IngressAddress())
	default:
		return emit(t, struct {
			Bind    []interfaceJSON `json:"bind-addresses"`
			Egress  []string        `json:"egress-subnets"`
			Ingress []string        `json:"ingress-addresses"`
		}{
			[]interfaceJSON{{Addresses: []addressJSON{{Value: u.Address}}}},
			[]string{u.IngressAddress() + "/32"}, []string{u.IngressAddress()},
		})
	}
}

func (c *Context) unitGet(t *call) error {
	args, err := t.parse(1, 1)
	if err != nil {
		return err
	}
	if args[0] != "private-address" && args[0] != "public-address" {
		return misuse("unknown setting %q", args[0])
	}
	return emit(t, c.Unit.IngressAddress())
}

func parsePort(t *call) (string, error) {
	t.String("endpoints", "", "")
	args, err := t.parse(1, 1)
	if err != nil {
		return "", err
	}
	return ParsePort(args[0])
}

// ParsePort returns the argument of open-port in the form that opened-ports prints.
func ParsePort(argument string) (string, error) {
	port, protocol, _ := strings.Cut(strings.ToLower(argument), "/")
	from, to, isRange := strings.Cut(port, "-")
	number, err := strconv.Atoi(from)
	switch protocol = cmp.Or(protocol, "tcp"); {
	case port == "icmp":
		return "", errors.New(`protocol "icmp" on caas models not supported`)
	case err != nil || number < 1 || number > 65535:
		return "", misuse("port range bounds must be between 1 and 65535, got %s", port)
	case protocol != "tcp" && protocol != "udp":
		return "", misuse(`invalid protocol %q, expected "tcp", "udp", or "icmp"`, protocol)
	case isRange && to != from:
		return "", errors.New("port ranges are not supported for k8s applications")
	}
	return strconv.Itoa(number) + "/" + protocol, nil
}

func (c *Context) openPort(t *call) error {
	port, err := parsePort(t)
	if i, open := slices.BinarySearch(c.ports, port); err == nil && !open {
		c.ports = slices.Insert(c.ports, i, port)
	}
	return err
}

func (c *Context) closePort(t *call) error {
	port, err := parsePort(t)
	c.ports = slices.DeleteFunc(c.ports, func(open string) bool { return open == port })
	return err
}

func (c *Context) openedPorts(t *call) error {
	endpoints := t.Bool("endpoints", false, "")
	if _, err := t.parse(0, 0); err != nil {
		return err
	}
	ports := []string{}
	for _, port := range c.ports {
		if *endpoints {
			port += " (*)"
		}
		ports = append(ports, port)
	}
	return emit(t, ports)
}
