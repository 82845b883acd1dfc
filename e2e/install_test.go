package e2e

import (
	"archive/zip"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// builder returns a folder in which make and go have the user's own caches.
func builder(t *testing.T) *Dir {
	d := NewDir(t)
	d.Env = append(os.Environ(), "MAKEFLAGS=", "FORCE=", "DESTDIR=", "PLATFORMS=")
	return d
}

// freshClone commits the checkout as it stands to a new repository, and clones that by its URL.
func freshClone(t *testing.T) *Dir {
	t.Helper()
	origin, clone := NewDir(t), builder(t)
	origin.Run("git", "init")
	origin.Run("git", "--work-tree="+Path(t), "add", "--all")
	origin.Run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "--message=test")
	clone.Run("git", "clone", "file://"+origin.Path, ".")
	return clone
}

// runDemo runs a copy of the example, away from any checkout.
func runDemo(t *testing.T, binary string) {
	t.Helper()
	d := NewDir(t)
	must(t, os.CopyFS(d.Path, os.DirFS(Path(t, "examples", "failed-volume"))))
	out := d.Run("./demo", binary)
	mustSay(t, out, "Mounts in the state: 11 of 20")
	mustSay(t, out, "Mounts in the state: 20 of 20")
}

func TestFromAFreshClone(t *testing.T) {
	t.Parallel()
	clone := freshClone(t)

	t.Run("install", func(t *testing.T) {
		prefix := filepath.Join(t.TempDir(), "a prefix")
		binary := filepath.Join(prefix, "bin", "terraform")
		must(t, os.MkdirAll(filepath.Dir(binary), 0o755))
		other := NewDir(t)
		stock, err := os.ReadFile(Stock(t))
		must(t, err)
		other.Write("terraform", string(stock))
		must(t, os.Symlink(filepath.Join(other.Path, "terraform"), binary))

		mustSay(t, clone.Exits(2, "make", "install", "PREFIX="+prefix), "exists and is not Strand")
		if _, err := os.Readlink(binary); err != nil {
			t.Fatalf("the other Terraform was replaced: %v", err)
		}
		clone.Run("make", "install", "PREFIX="+prefix, "FORCE=1")
		if other.Read("terraform") != string(stock) {
			t.Fatal("the install wrote through a link")
		}
		clone.Run("make", "install", "PREFIX="+prefix) // over itself
		runDemo(t, binary)

		prefix = filepath.Join(t.TempDir(), "new")
		clone.Run("make", "install", "PREFIX="+prefix)
		mustSay(t, other.Run(filepath.Join(prefix, "bin", "terraform"), "version"), "-strand.")
	})

	t.Run("dist", func(t *testing.T) {
		mustSay(t, clone.Exits(2, "make", "dist", "PLATFORMS=linux"), "is not OS_ARCH")
		clone.Run("make", "dist")
		stem := "strand_" + strings.TrimSpace(clone.Read("tree/version/VERSION")) + "_"
		name := stem + runtime.GOOS + "_" + runtime.GOARCH + ".zip"
		want := fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(clone.Read("dist/"+name))), name)

		again := builder(t)
		again.Run("make", "-C", Path(t), "dist", "DIST="+again.Path)
		for _, got := range []string{clone.Read("dist/" + stem + "SHA256SUMS"), again.Read(stem + "SHA256SUMS")} {
			if got != want {
				t.Errorf("got the checksums %q, want %q", got, want)
			}
		}

		archive, err := zip.OpenReader(filepath.Join(again.Path, name))
		must(t, err)
		defer archive.Close()
		unpacked := NewDir(t)
		must(t, os.CopyFS(unpacked.Path, archive))
		if unpacked.Read("LICENSE") != clone.Read("tree/LICENSE") {
			t.Error("the archive does not hold upstream's licence")
		}
		runDemo(t, filepath.Join(unpacked.Path, "terraform"))
	})
}
