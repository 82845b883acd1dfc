package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const (
	upstreamSum = "h1:LGwJ+LKdZEVsowAYO5LoxP+EMzPmakC2pdr5ineuAb4="
	upstreamGo  = "internal/pkg/upstream.go"
	ourGo       = "internal/pkg/ours.go"
	lines       = "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n"
)

// fixture is a repository with two empty patches and one file of ours, on an
// upstream of one file that a module proxy on disk serves.
type fixture struct {
	project
	t *testing.T
}

func newFixture(t *testing.T) fixture {
	proxy := fixture{newProject(t.TempDir()), t}
	var module bytes.Buffer
	zipper := zip.NewWriter(&module)
	file, err := zipper.Create("example.com/up@v1.0.0/" + upstreamGo)
	proxy.must(err)
	_, err = file.Write([]byte(lines))
	proxy.must(err)
	proxy.must(zipper.Close())
	proxy.write("example.com/up/@v/v1.0.0.zip", module.String())
	proxy.write("example.com/up/@v/v1.0.0.mod", "module example.com/up\n")
	proxy.write("example.com/up/@v/v1.0.0.info", `{"Version": "v1.0.0"}`)
	t.Setenv("GOPROXY", "file://"+filepath.ToSlash(proxy.root))
	t.Setenv("GOSUMDB", "off")
	t.Setenv("GOMODCACHE", t.TempDir())
	t.Setenv("GOFLAGS", "-modcacherw")

	f := fixture{newProject(t.TempDir()), t}
	f.pin(upstreamSum)
	f.write("patches/01-first.patch", "Description: first\n\n")
	f.write("patches/02-second.patch", "Description: second\n\n")
	f.write(ourGo, "ours\n")
	return f
}

func assembled(t *testing.T) fixture {
	f := newFixture(t)
	f.must(f.reassemble())
	return f
}

func (f fixture) pin(sum string) {
	f.write("upstream.json", fmt.Sprintf(`[{"module": "example.com/up", "version": "v1.0.0", "sum": %q}]`, sum))
}

func (f fixture) reassemble() error {
	_, err := f.assemble()
	return err
}

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) fails(err error, naming ...string) {
	f.t.Helper()
	for _, name := range naming {
		if err == nil || !strings.Contains(err.Error(), name) {
			f.t.Fatalf("want an error that names %q, got: %v", name, err)
		}
	}
}

func (f fixture) write(name, content string) {
	f.t.Helper()
	path := filepath.Join(f.root, name)
	f.must(os.MkdirAll(filepath.Dir(path), 0o755))
	f.must(os.WriteFile(path, []byte(content), 0o644))
}

func (f fixture) read(name string) string {
	f.t.Helper()
	content, err := os.ReadFile(filepath.Join(f.root, name))
	f.must(err)
	return string(content)
}

func (f fixture) replace(name, old, with string) {
	f.t.Helper()
	f.holds(name, old)
	f.write(name, strings.ReplaceAll(f.read(name), old, with))
}

func (f fixture) holds(name string, texts ...string) {
	f.t.Helper()
	for _, text := range texts {
		if content := f.read(name); !strings.Contains(content, text) {
			f.t.Fatalf("%s lacks %q:\n%s", name, text, content)
		}
	}
}

func (f fixture) patches() map[string]string {
	return map[string]string{"first": f.read("patches/01-first.patch"), "second": f.read("patches/02-second.patch")}
}

// editAndSave changes a line of upstream's file, and writes that back.
func (f fixture) editAndSave(old, with, patch string) {
	f.t.Helper()
	f.replace("tree/"+upstreamGo, "\n"+old+"\n", "\n"+with+"\n")
	f.must(f.save(patch, nil))
}

// fromScratch returns upstream's file as a new clone would assemble it.
func (f fixture) fromScratch() string {
	f.t.Helper()
	f.must(os.RemoveAll(f.tree))
	f.must(f.reassemble())
	return f.read("tree/" + upstreamGo)
}

func TestSavingTwiceChangesNothing(t *testing.T) {
	f := assembled(t)
	f.editAndSave("11", "eleven", "second")
	f.editAndSave("2", "two\nmore", "first")
	f.holds("patches/01-first.patch", "Description: first\n\ndiff --git", "+two")
	f.holds("patches/02-second.patch", "+eleven")
	saved, edited := f.patches(), f.read("tree/"+upstreamGo)

	f.must(f.save("", nil))
	if again := f.patches(); !maps.Equal(again, saved) {
		t.Errorf("the patches went from %q to %q", saved, again)
	}
	if got := f.fromScratch(); got != edited {
		t.Errorf("the patches give %q, want %q", got, edited)
	}
}

func TestEditGoesToTheLastPatchOfItsFile(t *testing.T) {
	f := assembled(t)
	f.replace("tree/"+upstreamGo, "\n2\n", "\ntwo\n")
	f.fails(f.save("", nil), upstreamGo, "PATCH=")
	f.must(f.save("first", nil))
	f.editAndSave("11", "eleven", "")
	f.holds("patches/01-first.patch", "+two", "+eleven")
}

func TestEditThatOverlapsALaterPatchChangesNothing(t *testing.T) {
	f := assembled(t)
	f.editAndSave("2", "two", "second")
	saved := f.patches()
	f.replace("tree/"+upstreamGo, "two", "deux")
	f.fails(f.save("first", nil), upstreamGo, "01-first.patch")
	if !maps.Equal(f.patches(), saved) {
		t.Error("the patches changed")
	}
	f.holds("tree/"+upstreamGo, "deux")
}

func TestUnsavedEditSurvivesAssembly(t *testing.T) {
	f := assembled(t)
	f.editAndSave("2", "two", "first")
	f.replace("tree/"+upstreamGo, "11", "unsaved")
	f.write("tree/internal/pkg/new.go", "new\n")
	f.must(f.reassemble())
	f.holds("tree/"+upstreamGo, "unsaved")

	f.replace("patches/01-first.patch", "+two", "+pulled")
	f.fails(f.reassemble(), upstreamGo, "not written back")
	f.holds("tree/"+upstreamGo, "unsaved")
	f.holds("tree/internal/pkg/new.go", "new")
}

func TestPatchThatDoesNotApplyIsNamed(t *testing.T) {
	f := assembled(t)
	f.editAndSave("2", "two", "second")
	f.replace("patches/02-second.patch", "\n-2\n", "\n-other\n")
	f.fails(f.reassemble(), "patches/02-second.patch", upstreamGo)
}

func TestWrongSumIsRefused(t *testing.T) {
	f := newFixture(t)
	f.pin("h1:wrong")
	f.fails(f.reassemble(), upstreamSum, "h1:wrong")
	if _, err := os.Stat(filepath.Join(f.tree, upstreamGo)); err == nil {
		t.Error("the source was unpacked")
	}
}

func TestFileThatReplacedALinkIsAdopted(t *testing.T) {
	f := assembled(t)
	link := filepath.Join(f.tree, ourGo)
	replaceLink := func(content string) {
		f.must(os.Remove(link))
		f.write("tree/"+ourGo, content)
	}
	replaceLink("edited\n")
	f.write("tree/internal/pkg/new.go", "new\n")
	f.fails(f.reassemble(), ourGo, "make patches")
	f.must(f.save("", nil))
	f.holds(ourGo, "edited")
	f.holds("internal/pkg/new.go", "new")
	if info, err := os.Lstat(link); err != nil || info.Mode()&fs.ModeSymlink == 0 {
		t.Fatalf("the link is not back: %v", err)
	}

	replaceLink("in the tree\n")
	f.must(os.Chtimes(link, time.Time{}, time.Now().Add(-time.Hour)))
	f.write(ourGo, "in the repository\n")
	f.fails(f.save("", nil), "both edited")
	f.holds(ourGo, "in the repository")
	f.holds("tree/"+ourGo, "in the tree")
}

func TestLinkGoesWithOurFile(t *testing.T) {
	f := assembled(t)
	f.holds("tree/"+ourGo, "ours")
	f.must(os.Remove(filepath.Join(f.root, ourGo)))
	f.must(f.reassemble())
	if _, err := os.Lstat(filepath.Join(f.tree, ourGo)); err == nil {
		t.Error("the link is still there")
	}
}

func TestFilesAsWindowsSavesThem(t *testing.T) {
	f := assembled(t)
	f.editAndSave("2", "two", "first")
	want := f.read("tree/" + upstreamGo)
	f.replace("patches/01-first.patch", "Description: first\n\n", "") // so that the mark lands on the diff
	for _, name := range []string{"patches/01-first.patch", "upstream.json"} {
		f.write(name, "\ufeff"+strings.ReplaceAll(f.read(name), "\n", "\r\n"))
	}
	if got := f.fromScratch(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}

	f.replace("tree/"+upstreamGo, "\n", "\r\n")
	f.replace("tree/"+upstreamGo, "11", "eleven")
	f.must(f.save("", nil))
	if got, want := f.fromScratch(), strings.Replace(want, "11", "eleven", 1); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHeaderWithoutAFinalNewline(t *testing.T) {
	f := assembled(t)
	f.write("patches/01-first.patch", "Description: first")
	f.editAndSave("2", "two", "first")
	if got := f.fromScratch(); !strings.Contains(got, "two") {
		t.Errorf("the edit was lost: %q", got)
	}
}

func TestPatchThatLostItsDiffLinesIsRefused(t *testing.T) {
	f := assembled(t)
	f.editAndSave("2", "two", "first")
	f.replace("patches/01-first.patch", "diff --git a/"+upstreamGo+" b/"+upstreamGo+"\n", "")
	f.fails(f.reassemble(), "01-first.patch", "diff --git")
}
