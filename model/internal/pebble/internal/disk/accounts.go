package disk

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
)

// Account is a user or a group.
type Account struct {
	Name string
	ID   int
	// GID and Home are a user's.
	GID  int
	Home string
}

// accounts are those that the image is assumed to have.
type accounts []Account

var root = Account{Name: "root", Home: "/root"}

// find searches a file in the format of /etc/passwd or /etc/group, and then the assumed accounts.
func (d *Disk) find(file string, assumed accounts, match func(Account) bool) (a Account, listed, ok bool) {
	var text string
	if e, err := d.Stat(file); err == nil {
		text = string(e.Node.Data)
	}
	for line := range strings.Lines(text) {
		var fields [7]string
		copy(fields[:], strings.Split(strings.TrimSpace(line), ":"))
		id, err := strconv.Atoi(fields[2])
		gid, _ := strconv.Atoi(fields[3])
		a = Account{Name: fields[0], ID: id, GID: gid, Home: fields[5]}
		if err == nil && match(a) {
			return a, true, true
		}
	}
	if match(root) {
		return root, true, true
	}
	if i := slices.IndexFunc(assumed, match); i >= 0 {
		return assumed[i], false, true
	}
	return Account{}, false, false
}

// named finds an account, or assumes it. An assumed one takes the id that a request gives with its name, if any.
func (d *Disk) named(file string, assumed *accounts, name string, id *int) (Account, bool) {
	same := func(a Account) bool { return a.Name == name }
	a, listed, ok := d.find(file, *assumed, same)
	if listed || d.Exact || ok && id == nil {
		return a, ok
	}
	// The id depends only on the name, so that containers that share a volume agree.
	number := *cmp.Or(id, new(1000+int(crc32.ChecksumIEEE([]byte(name))%59000)))
	a = Account{Name: name, ID: number, GID: number}
	*assumed = append(slices.DeleteFunc(*assumed, same), a)
	return a, true
}

// User finds a user by name.
func (d *Disk) User(name string) (Account, bool) { return d.named("/etc/passwd", &d.users, name, nil) }

// Group finds a group by name.
func (d *Disk) Group(name string) (Account, bool) { return d.named("/etc/group", &d.groups, name, nil) }

// UserByID finds a user. One that is not known has no name, and a group of the same id.
func (d *Disk) UserByID(id int) Account {
	a, _, _ := d.find("/etc/passwd", d.users, func(a Account) bool { return a.ID == id })
	return cmp.Or(a, Account{ID: id, GID: id})
}

// GroupName returns a group's name, or "". An assumed user has a group of its own name.
func (d *Disk) GroupName(id int) string {
	a, _, _ := d.find("/etc/group", slices.Concat(d.groups, d.users), func(a Account) bool { return a.ID == id })
	return a.Name
}

// Who is how a request names an owner.
type Who struct {
	UserID  *int   `json:"user-id"`
	User    string `json:"user"`
	GroupID *int   `json:"group-id"`
	Group   string `json:"group"`
}

// Owner resolves a request's user and group. It returns nil if neither is named.
func (d *Disk) Owner(w Who) (*Owner, error) {
	if w == (Who{}) {
		return nil, nil
	}
	uid, err := d.resolve("user", "UID", "/etc/passwd", &d.users, w.User, w.UserID)
	if err != nil {
		return nil, err
	}
	gid, err := d.resolve("group", "GID", "/etc/group", &d.groups, w.Group, w.GroupID)
	switch {
	case err != nil:
		return nil, err
	case uid == nil:
		return nil, errors.New("must specify user, not just group")
	case gid != nil:
		return &Owner{*uid, *gid}, nil
	}
	user := d.UserByID(*uid)
	if user.Name == "" && d.Exact {
		return nil, fmt.Errorf("user: unknown userid %d", *uid)
	}
	return &Owner{*uid, user.GID}, nil
}

func (d *Disk) resolve(noun, idNoun, file string, assumed *accounts, name string, id *int) (*int, error) {
	if name == "" {
		return id, nil
	}
	a, ok := d.named(file, assumed, name, id)
	if !ok {
		return nil, fmt.Errorf("%s: unknown %[1]s %s", noun, name)
	}
	if id != nil && *id != a.ID {
		return nil, fmt.Errorf("%s %q %s (%d) does not match %[1]s-id (%[5]d)", noun, name, idNoun, a.ID, *id)
	}
	return &a.ID, nil
}
