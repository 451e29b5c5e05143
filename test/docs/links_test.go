package docs_test

import (
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	inlineCode = regexp.MustCompile("``.+?``|`[^`\n]*`")
	link       = regexp.MustCompile(`\]\(<?([^)\s>]*)[^)]*\)|^\[[^\]]+\]: +(\S+)|(?:href|src)="([^"]*)"`)
	heading    = regexp.MustCompile(`(?m)^#{1,6} +(.+?) *$`)
	linkTarget = regexp.MustCompile(`\]\([^)]*\)`)
	notInSlug  = regexp.MustCompile(`[^\p{L}\p{N}_ -]`)
	htmlAnchor = regexp.MustCompile(`<a (?:id|name)="([^"]+)"`)
	pagePath   = regexp.MustCompile(`(?:^|[^\w/-]|\.\./)(docs/[\w/-]+\.md(?:#[\w-]+)?)`)
)

// anchors gives the names that GitHub gives to the page's headings.
func (p page) anchors() []string {
	var all []string
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(p.prose, -1) {
		words := notInSlug.ReplaceAllString(linkTarget.ReplaceAllString(match[1], ""), "")
		slug := strings.ReplaceAll(strings.ToLower(words), " ", "-")
		if seen[slug]++; seen[slug] > 1 {
			slug = fmt.Sprintf("%s-%d", slug, seen[slug]-1)
		}
		all = append(all, slug)
	}
	for _, match := range htmlAnchor.FindAllStringSubmatch(p.prose, -1) {
		all = append(all, match[1])
	}
	return all
}

// links yields the line and the target, from the repository's root, of each relative link.
func (p page) links(yield func(line int, target string) bool) {
	for i, line := range strings.Split(p.prose, "\n") {
		for _, match := range link.FindAllStringSubmatch(inlineCode.ReplaceAllString(line, "code"), -1) {
			target := match[1] + match[2] + match[3]
			if parsed, err := url.Parse(target); err == nil && parsed.Scheme != "" {
				continue
			}
			if strings.HasPrefix(target, "#") {
				target = path.Base(p.path) + target
			}
			if !yield(i+1, path.Join(path.Dir(p.path), target)) {
				return
			}
		}
	}
}

func resolve(target string) error {
	file, anchor, hasAnchor := strings.Cut(target, "#")
	if _, err := os.Stat(filepath.Join(root, file)); err != nil || !filepath.IsLocal(file) {
		return fmt.Errorf("there is no file %s", file)
	}
	if !hasAnchor {
		return nil
	}
	text, err := os.ReadFile(filepath.Join(root, file))
	if err != nil {
		return err
	}
	if anchors := parsePage(file, string(text)).anchors(); !slices.Contains(anchors, anchor) {
		return fmt.Errorf("%s has no heading #%s, only %s", file, anchor, strings.Join(anchors, ", "))
	}
	return nil
}

func checkLinks(t *testing.T, p page) {
	for line, target := range p.links {
		if err := resolve(target); err != nil {
			t.Errorf("%s:%d: %v", p.path, line, err)
		}
	}
}

func TestPagesThatSourceNamesExist(t *testing.T) {
	for _, file := range filesEndingIn(t, ".go", ".tmpl", ".mk", "Makefile", ".sh", ".yaml", ".yml", ".schema.json", ".html", ".js") {
		text := read(t, filepath.Join(root, file))
		if !strings.Contains(text, "docs/") {
			continue
		}
		for _, match := range pagePath.FindAllStringSubmatch(text, -1) {
			if err := resolve(match[1]); err != nil {
				t.Errorf("%s: %v", file, err)
			}
		}
	}
}

func TestTheIndexHasEveryPage(t *testing.T) {
	const index = "docs/README.md"
	listed := map[string]bool{index: true}
	for _, target := range parsePage(index, read(t, filepath.Join(root, index))).links {
		file, _, _ := strings.Cut(target, "#")
		listed[file] = true
	}
	for _, file := range filesEndingIn(t, ".md") {
		if strings.HasPrefix(file, "docs/") && !listed[file] {
			t.Errorf("%s has no link to %s", index, file)
		}
	}
}

func TestLinksAndAnchorsAreReadFromAPage(t *testing.T) {
	p := parsePage("a/b.md", "# The `init` [step](c.md), again\n## Two\n```sh\n# no [x](y)\n```\n## Two\n`m[i](j)` [`k`](../d.md#e) [f](#two) [g](https://example.com)\n")
	if got, want := p.anchors(), []string{"the-init-step-again", "two", "two-1"}; !slices.Equal(got, want) {
		t.Errorf("got the anchors %q", got)
	}
	var got []string
	for line, target := range p.links {
		got = append(got, fmt.Sprint(line, " ", target))
	}
	if want := []string{"1 a/c.md", "7 d.md#e", "7 a/b.md#two"}; !slices.Equal(got, want) {
		t.Errorf("got the links %q", got)
	}
}
