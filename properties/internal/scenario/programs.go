package scenario

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// This file knows programs by their names.

const (
	toolName = `(?:microk8s\.)?(?:(juju)(?:_\w+|-?\d[\d.]*)?|(kubectl))(?:\.exe)?`
	// jujuChange and kubectlChange match the commands that change a model or a cluster, modelled or not.
	jujuChange = `deploy|config|integrate|relate|refresh|trust|(?:un)?expose|resolved?|run|run-action|exec|offer|consume|` +
		`add-(?:unit|relation|secret|storage)|(?:remove|scale|upgrade|destroy|set|attach|detach|import|update|grant|revoke)-[a-z]+`
	kubectlChange = `apply|create|delete|patch|edit|replace|scale|set|label|annotate|rollout|(?:un)?cordon|taint|drain`
)

var (
	tool        = regexp.MustCompile(`^(?:\S*/)?` + toolName + `$`)
	changeVerbs = map[string]*regexp.Regexp{
		"juju": regexp.MustCompile(`^(?:` + jujuChange + `)$`), "kubectl": regexp.MustCompile(`^(?:` + kubectlChange + `)$`),
	}
	// mention finds such a command anywhere in a text.
	mention = regexp.MustCompile(`\b([Jj]uju|kubectl)(?:_\w+)?(?: +-\S+(?: +[^\s-]\S*)?)* +` +
		`(` + jujuChange + `|` + kubectlChange + `) +\S`)

	// ownSteps are the first words of the steps that only Squall has.
	ownSteps = []string{"settle", "expect", "fault", "wait"}
	// distributions bring a kubectl of their own.
	distributions = []string{"microk8s", "k8s", "k3s", "k0s", "minikube"}
	// valueFlags may come before a command, with their value as the next word.
	valueFlags = []string{"-m", "--model", "-n", "--namespace", "--context", "--kubeconfig", "--logging-config"}

	// idle holds the shell's own commands that are not worth a warning.
	idle = strings.Fields(`: true false [ test set shift shopt clear`)
	// hostPrograms holds those that are known to be neither a step nor a misspelt one.
	hostPrograms = strings.Fields(`
		. source alias unalias unset read trap exit return break continue cd pushd popd pwd echo printf eval history
		sh bash zsh su sg newgrp sleep yes seq xargs which whoami id date uname hostname uptime kill pkill ps top free df du
		ls cat tee cp mv rm mkdir rmdir touch ln chmod chown find tar zip unzip head tail less more grep egrep sed awk cut
		sort uniq wc tr diff base64 jq yq vi vim nano openssl ssh scp ssh-keygen rsync curl wget ping dig nslookup nc ip
		iptables ufw mount umount sysctl usermod adduser groups systemctl service journalctl dmesg reboot shutdown poweroff
		snap apt apt-get dpkg dnf yum brew pip pip3 pipx python python3 uv uvx poetry tox pytest go make just task git gh
		docker podman skopeo ctr crictl helm kustomize k9s kubectx kubens kubeadm kind k3d stern lxc lxd multipass vagrant
		charm charmcraft rockcraft snapcraft concierge jhack juju-wait juju-crashdump sunbeam openstack microceph maas
		terraform tofu terragrunt aws az gcloud eksctl vault psql mysql mongo mongosh redis-cli squall`)
)

// asTool gives juju and kubectl their plain names.
func asTool(words []string) []string {
	if len(words) > 1 && slices.Contains(distributions, path.Base(words[0])) && tool.MatchString(words[1]) {
		words = words[1:]
		if len(words) > 1 && words[1] == "--" {
			words = slices.Delete(slices.Clone(words), 1, 2)
		}
	}
	if found := tool.FindStringSubmatch(words[0]); found != nil {
		return append([]string{found[1] + found[2]}, words[1:]...)
	}
	// So many have this alias that it is pasted without its definition.
	if asKubectl := append([]string{"kubectl"}, words[1:]...); words[0] == "k" && changeIn(asKubectl) != "" {
		return asKubectl
	}
	return words
}

func isTool(word string) bool { return word == "juju" || word == "kubectl" }

// verbOf returns the index of the command among the words of juju or kubectl, or their number if there is none.
func verbOf(words []string) int {
	i := 1
	for i < len(words) && strings.HasPrefix(words[i], "-") {
		if slices.Contains(valueFlags, words[i]) {
			i++
		}
		i++
	}
	return min(i, len(words))
}

// Changes reports whether a step is a fault, or a command that changes a model or a cluster.
func Changes(words []string) bool { return changeIn(words) != "" }

// changeIn names the command of a step that changes something, such as "juju deploy". It returns "" for any other.
func changeIn(words []string) string {
	if words[0] == "fault" {
		return "fault"
	}
	verb := verbOf(words)
	if !isTool(words[0]) || verb == len(words) || !changeVerbs[words[0]].MatchString(words[verb]) {
		return ""
	}
	isSetting := func(word string) bool { return strings.Contains(word, "=") || word == "--reset" || word == "--file" }
	switch command := words[verb]; {
	case command == "rollout" && (slices.Contains(words, "status") || slices.Contains(words, "history")):
		return ""
	case command == "config" && !slices.ContainsFunc(words, isSetting):
		return ""
	}
	return words[0] + " " + words[verb]
}

// mentioned names a command that changes something, if a text holds one.
func mentioned(text string) string {
	if !strings.Contains(text, "uju") && !strings.Contains(text, "kubectl") {
		return ""
	}
	found := mention.FindStringSubmatch(text)
	if found == nil || !changeVerbs[strings.ToLower(found[1])].MatchString(found[2]) {
		return ""
	}
	return strings.ToLower(found[1]) + " " + found[2]
}

func isHostProgram(word string) bool {
	name, _, _ := strings.Cut(path.Base(word), ".")
	return slices.Contains(hostPrograms, word) || slices.Contains(distributions, name) || wrappers[word] != nil ||
		strings.HasPrefix(word, "./") || (strings.HasPrefix(word, "/") && strings.Contains(word, "/bin/"))
}

// IsSlip reports whether a word is a name with one letter added, dropped or changed, or with two swapped.
func IsSlip(word, name string) bool {
	if max(len(word)-len(name), len(name)-len(word)) > 1 {
		return false
	}
	sorted := func(text string) string { return string(slices.Sorted(slices.Values([]byte(text)))) }
	distance := levenshtein.ComputeDistance(word, name)
	return distance == 1 || (distance == 2 && sorted(word) == sorted(name))
}

// misspelt returns the step that a word may be meant for, or "".
func misspelt(word string) string {
	for _, step := range append([]string{"juju", "kubectl"}, ownSteps...) {
		if strings.EqualFold(word, step) || IsSlip(word, step) {
			return step
		}
	}
	return ""
}
