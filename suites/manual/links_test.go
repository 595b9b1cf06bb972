package manual

import (
	"fmt"
	"net/url"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/yuin/goldmark/ast"
)

var punctuation = regexp.MustCompile(`[^\pL\pN _-]`)

// anchors returns those that GitHub gives to the headings.
func (p *page) anchors() map[string]bool {
	all := map[string]bool{}
	for _, heading := range nodes[*ast.Heading](p.root) {
		base := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(p.words(heading)), ""), " ", "-")
		anchor := base
		for i := 1; all[anchor]; i++ {
			anchor = fmt.Sprint(base, "-", i)
		}
		all[anchor] = true
	}
	return all
}

// links returns those that stay in the checkout, with paths that start there.
func (p *page) links() (all []url.URL) {
	var targets []string
	for _, link := range nodes[*ast.Link](p.root) {
		targets = append(targets, string(link.Destination))
	}
	for _, image := range nodes[*ast.Image](p.root) {
		targets = append(targets, string(image.Destination))
	}
	for _, target := range targets {
		file, anchor, _ := strings.Cut(target, "#")
		if file == "" {
			file = path.Base(p.path)
		}
		if !strings.Contains(file, "://") {
			all = append(all, url.URL{Path: path.Join(path.Dir(p.path), file), Fragment: anchor})
		}
	}
	return all
}

func brokenLinks(pages ...*page) (broken []string) {
	anchors := map[string]map[string]bool{}
	for _, p := range pages {
		anchors[p.path] = p.anchors()
	}
	for _, p := range pages {
		for _, link := range p.links() {
			_, err := os.Stat(path.Join(checkout, link.Path))
			missing := err != nil && anchors[link.Path] == nil
			if missing || link.Fragment != "" && !anchors[link.Path][link.Fragment] {
				broken = append(broken, p.path+" links to "+link.String())
			}
		}
	}
	return broken
}

func TestEachLinkLeadsSomewhere(t *testing.T) {
	NewWithT(t).Expect(brokenLinks(readPages(t)...)).To(BeEmpty())
}

func TestABrokenLinkIsNoticed(t *testing.T) {
	p := pageOf("# `a.yaml` here\n# Twice\n# Twice\n\n" +
		"[a](#ayaml-here) [b](a.md#twice-1) [c](Makefile) [d](#thrice) ![e](no.png)")
	NewWithT(t).Expect(brokenLinks(p)).To(ConsistOf("a.md links to a.md#thrice", "a.md links to no.png"))
}

func TestTheReadmeLinksToEachPage(t *testing.T) {
	pages := readPages(t)
	var linked []string
	for _, link := range pages[0].links() {
		linked = append(linked, link.Path)
	}
	for _, p := range pages[1:] {
		NewWithT(t).Expect(linked).To(ContainElement(p.path))
	}
}
