//go:build linux

package pebble

import (
	"archive/tar"
	"fmt"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/squall/squall/model/internal/pebble/internal/plan"
)

// Real commands run on these paths, so none may lead out of the pair's folder: no path or link has "..", and every
// absolute one starts with the folder.

// name returns a path in the folder. Most are of something that exists, or in a folder that does.
func (g *generator) name() string {
	existing, folders := []string{"a"}, []string{"."}
	for name, node := range g.simulated.root.Get(g.folder).All() {
		// Pebble's own temporary names are not for a client to use.
		if strings.Contains(name, ".mkdir-new") {
			continue
		}
		existing = append(existing, name[1:])
		if node.Mode.IsDir() {
			folders = append(folders, name[1:])
		}
	}
	name := pick(g, "a", "b", "c", "d.yaml", "E.yaml", ".f")
	switch roll := g.IntN(20); {
	case roll < 2:
		return path.Join(pick(g, existing...), name)
	case roll < 10 || g.wantsExisting && roll < 19:
		return pick(g, existing...)
	}
	return path.Join(pick(g, ".", pick(g, folders...)), name)
}

// existing returns what choose gives when it prefers a path that exists.
func (g *generator) existing(choose func() string) string {
	g.wantsExisting = true
	defer func() { g.wantsExisting = false }()
	return choose()
}

func (g *generator) absolute() string { return g.folder + "/" + g.name() }

// operand returns a path as a command might get it.
func (g *generator) operand() string {
	return pick(g, "", "", "./", g.folder+"/") + g.name() + pick(g, "", "", "", "", "", "", "", "", "", "", "", "/")
}

// target returns a path as a request might have it.
func (g *generator) target() string {
	if g.oneIn(30) {
		return "relative"
	}
	return g.absolute() + pick(g, "", "", "", "", "", "", "", "", "", "/")
}

// mode leaves a user who is not root all rights, since the simulation enforces none.
func (g *generator) mode(modes ...string) string {
	if os.Getuid() != 0 {
		return pick(g, "700", "751")
	}
	return pick(g, modes...)
}

func (g *generator) item() object {
	item := g.sometimes(3, object{"path": g.target()}, field("permissions", g.mode("600", "777", "040")))
	g.sometimes(20, item, field("permissions", "0644", "rw-", "888"), field("user", "no-such-user"))
	if os.Getuid() == 0 {
		g.sometimes(10, item, field("user", "root", "daemon"), field("user-id", 0, 1, 70001),
			field("group", "daemon", "no-such-group"), field("group-id", 1, 70002))
	}
	return item
}

func (g *generator) push() step {
	item, content := g.sometimes(2, g.item(), field("make-dirs", true)), pick(g, "", "one\n", "two\r\n--\x00é")
	if g.oneIn(5) {
		uid, gid := os.Getuid(), os.Getgid()
		item, content = object{"path": g.folder + "/t.tgz"}, archive(
			tar.Header{Name: pick(g, "a/", "c/"), Typeflag: tar.TypeDir, Mode: 0o770, Uid: uid, Gid: gid},
			tar.Header{Name: pick(g, "a/d.yaml", "b/c/a", "b"), Mode: 0o764, Size: 3, Uid: uid, Gid: gid},
			tar.Header{Name: ".f", Typeflag: tar.TypeSymlink, Linkname: "b", Uid: uid, Gid: gid},
		)
	}
	return step{fmt.Sprint("push ", item), func(c client) []answer { return []answer{c.push(item, content)} }}
}

func (g *generator) makeDir() step {
	item := g.sometimes(2, g.item(), field("make-parents", true))
	return posting("files", object{"action": "make-dirs", "dirs": []object{item}})
}

func (g *generator) remove() step {
	name, recursive := g.target(), g.oneIn(2)
	return step{fmt.Sprint("remove ", name, recursive), func(c client) []answer {
		return []answer{c.remove(name, recursive)}
	}}
}

func (g *generator) pull() step {
	names := g.names(g.existing(g.target), g.target())
	return step{fmt.Sprint("pull ", names), func(c client) []answer { return []answer{c.pull(names...)} }}
}

func (g *generator) list() step {
	query := url.Values{
		"action": {"list"}, "path": {pick(g, g.target(), g.target(), g.folder)},
		"pattern": {pick(g, "", "", "", "*.yaml", "[a-b]", "[")}, "itself": {pick(g, "", "true", "false")},
	}
	return getting("files?" + query.Encode())
}

func (g *generator) find() string {
	test := func() string {
		return pick(g, "-name '*.yaml'", "-iname 'e.*'", "-name '[ab]'", "-path '*/a/*'", "-type f", "-type d",
			"-type l", "-empty", "! -name a", "-not -type d")
	}
	// The order of a folder is the disk's, so no action may depend on it.
	return strings.Join([]string{
		"find", pick(g, ".", g.existing(g.operand)), pick(g, "", "", "-maxdepth 1", "-mindepth 1", "-mindepth 2"),
		pick(g, "", test(), test(), test()+" "+test(), test()+" -o "+test(), `\( `+test()+" -o "+test()+` \)`),
		pick(g, "", "-print", "-print0", "-delete", `-exec echo x{}x \;`, "-type f -exec rm {} +",
			`-type d -exec test -d {}/a \; -print`, "-type f -exec chmod g+w {} +"),
	}, " ")
}

// command returns a line for a shell.
func (g *generator) command() string {
	one, other := g.existing(g.operand), g.operand()
	some := pick(g, one, one, one+" "+g.existing(g.operand))
	owner := fmt.Sprint(os.Getuid(), ":", os.Getgid())
	group := fmt.Sprint(os.Getgid())
	if os.Getuid() == 0 {
		owner, group = pick(g, "daemon", "1:2", "daemon:", ":daemon", "root:root"), pick(g, "daemon", "7")
	}
	return strings.Join(pick(g,
		[]string{"rm", pick(g, "", "-f", "-r", "-rf"), some},
		[]string{"rmdir", some},
		[]string{"mkdir", pick(g, "", "-p", "-p", "-m 700", "-p -m g+w"), pick(g, other, other+"/c", some)},
		[]string{"cp", pick(g, "", "-r", "-a", "-p", "-f"), some, other},
		[]string{"cp", pick(g, "", "-R"), one + pick(g, "", "/."), other},
		[]string{"mv", pick(g, "", "-f"), some, other},
		[]string{"cat", some},
		[]string{"chmod", pick(g, "", "-R"), g.mode("640", "1777", "+x", "go-rx", "u=rwX,g=u,o=", "a+w-r", "=r", "g+s"),
			some},
		[]string{"chown", pick(g, "", "-R", "-h"), owner, some},
		[]string{"chgrp", pick(g, "", "-R"), group, some},
		[]string{"touch", pick(g, other, some)},
		[]string{"ln", pick(g, "-s", "-s", "-sf", "-sfn"), pick(g, path.Base(one), g.existing(g.absolute)), other},
		[]string{"ls", pick(g, "", "-1", "-a", "-A", "-d"), pick(g, "", some)},
		[]string{"test", pick(g, "", "!"), pick(g, "-e", "-f", "-d", "-L", "-x", "-z", "-n"), one},
		[]string{"[", pick(g, "a = a", "a != a", "2 -lt 10", "''", "-f "+one), "]"},
		[]string{pick(g, "echo", "echo -n", "true", "false"), `'a  b' "$A"c`},
		[]string{"tar", pick(g, "-xzf", "xf", "-xvf"), "t.tgz", pick(g, "", "-C "+one)},
		[]string{pick(g, "rm", "mkdir", "cp", "mv a", "touch", "chmod 600")},
	), " ")
}

func (g *generator) script() string {
	part := func() string {
		return pick(g, g.command(), g.command(), g.command()+pick(g, " >", " >> ", " 2>")+g.name(),
			g.command()+pick(g, " 2>&1", " >&2", " >/dev/null 2>&1"), "cd "+g.name(), "! "+g.command(),
			pick(g, "echo * .f* */*.yaml", "echo $? ${A} '*'", "mv *.yaml "+g.name(), "ls -d [ab]/*",
				"exit 3", "set -e"))
	}
	script := part()
	for range g.IntN(3) {
		script += pick(g, " && ", " || ", "; ") + part()
	}
	return script
}

func (g *generator) exec() step {
	line, anyOrder := g.command(), g.oneIn(7)
	if anyOrder {
		line = g.find()
	}
	command := must(plan.Words(line))
	if !anyOrder && g.oneIn(3) {
		command = []string{pick(g, "sh", "bash"), "-c", g.script()}
	}
	body := object{
		"command": command, "working-dir": g.folder, "environment": object{"A": "x y"},
		"split-stderr": anyOrder || !g.oneIn(5),
	}
	g.sometimes(20, body, pick(g, field("working-dir", g.absolute()), field("timeout", "10m", "x"),
		field("service-context", "a", "z"), field("group", "daemon"), field("command", nil)))
	return step{fmt.Sprintf("exec %q", body), func(c client) []answer {
		a := c.exec(body)
		// What goes through a folder does so in the order of the disk.
		if anyOrder || strings.Contains(fmt.Sprint(command), "cp ") {
			for socket, text := range a.Contents {
				lines := strings.SplitAfter(strings.ReplaceAll(text, "\x00", "\x00\n"), "\n")
				a.Contents[socket] = strings.Join(slices.Sorted(slices.Values(lines)), "")
			}
		}
		return []answer{a}
	}}
}
