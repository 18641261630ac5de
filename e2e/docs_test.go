//go:build unix

package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// filesOf returns the text of the checkout's files whose names have a suffix, by path.
func filesOf(t *testing.T, suffix string) map[string]string {
	files := map[string]string{}
	err := filepath.WalkDir("..", func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Name() == "node_modules" {
			return fs.SkipDir
		}
		if err == nil && strings.HasSuffix(path, suffix) && !d.IsDir() {
			files[path] = read(t, path)
		}
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("no %s files: %v", suffix, err)
	}
	return files
}

func TestEveryGuaranteeNamesATestThatExists(t *testing.T) {
	var code strings.Builder
	for _, text := range filesOf(t, "_test.go") {
		code.WriteString(text)
	}
	for _, name := range regexp.MustCompile(`\b(Test|Fuzz)[A-Z]\w+`).FindAllString(read(t, "../docs/guarantees.md"), -1) {
		if !strings.Contains(code.String(), "func "+name+"(") {
			t.Errorf("there is no %s", name)
		}
	}
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	link, heading, odd := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`), regexp.MustCompile(`(?m)^#+ (.*)`), regexp.MustCompile(`[^\w -]`)
	pages := filesOf(t, ".md")
	for path, text := range pages {
		for _, m := range link.FindAllStringSubmatch(text, -1) {
			target, found := path, m[2] == ""
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(path), m[1])
			}
			for _, h := range heading.FindAllStringSubmatch(pages[target], -1) {
				found = found || strings.ReplaceAll(odd.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == m[2]
			}
			if _, err := os.Stat(target); err != nil || !found {
				t.Errorf("%s: %s leads nowhere", path, m[0])
			}
		}
	}
}
