package e2e

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestProviderIsNotInstalledThroughLinks(t *testing.T) {
	t.Parallel()
	const (
		platform   = runtime.GOOS + "_" + runtime.GOARCH
		provider   = "example.com/test/thing"
		cache      = ".terraform/providers"
		packageDir = cache + "/" + provider + "/1.0.0/" + platform
		program    = "terraform-provider-thing"
	)
	var archive bytes.Buffer
	zipper := zip.NewWriter(&archive)
	_, err := zipper.Create(program)
	must(t, err)
	must(t, zipper.Close())

	// setUp returns a folder with a link to somewhere in its subfolder "elsewhere".
	setUp := func(t *testing.T, link, target string) *Dir {
		d := NewDir(t)
		d.Write("main.tf", "terraform {\nrequired_providers {\nthing = { source = \""+provider+"\" }\n}\n}\n")
		d.Write("packed/"+provider+"/"+program+"_1.0.0_"+platform+".zip", archive.String())
		d.Write("unpacked/"+provider+"/1.0.0/"+platform+"/"+program, "")
		d.Write("elsewhere/"+program, "precious")
		link = filepath.Join(d.Path, link)
		must(t, os.MkdirAll(filepath.Dir(link), 0o755))
		must(t, os.Symlink(filepath.Join(d.Path, "elsewhere", target), link))
		return d
	}
	untouched := func(t *testing.T, d *Dir) {
		entries, err := os.ReadDir(filepath.Join(d.Path, "elsewhere"))
		must(t, err)
		if len(entries) != 1 || d.Read("elsewhere/"+program) != "precious" {
			t.Errorf("init wrote through the link: %v, %q", entries, d.Read("elsewhere/"+program))
		}
	}

	for _, mirror := range []string{"packed", "unpacked"} {
		for name, link := range map[string][2]string{"package": {packageDir, ""}, "program": {packageDir + "/" + program, program}} {
			t.Run(mirror+" replaces a linked "+name, func(t *testing.T) {
				d := setUp(t, link[0], link[1])
				d.Run("terraform", "init", "-plugin-dir="+mirror)
				untouched(t, d)
				if got := d.Read(packageDir + "/" + program); got != "" {
					t.Errorf("the provider was not installed: %q", got)
				}
			})
		}
		for name, link := range map[string]string{"host": cache + "/example.com", "version": filepath.Dir(packageDir)} {
			t.Run(mirror+" refuses a linked "+name, func(t *testing.T) {
				d := setUp(t, link, "")
				out := d.Exits(1, "terraform", "init", "-plugin-dir="+mirror)
				untouched(t, d)
				mustSay(t, out, link+" is a symbolic link")
			})
		}
	}
	t.Run("the cache itself may be a link", func(t *testing.T) {
		d := setUp(t, cache, "")
		d.Run("terraform", "init", "-plugin-dir=packed")
		d.Read("elsewhere/" + provider + "/1.0.0/" + platform + "/" + program)
	})
}
