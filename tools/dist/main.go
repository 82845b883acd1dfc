// Command dist builds the assembled tree for each OS_ARCH given, or for this
// machine, and writes release archives and their checksums. The same sources
// and Go release give the same bytes. It runs from the repository's root.
package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

func main() {
	out := flag.String("out", "dist", "the folder to write to")
	ldflags := flag.String("ldflags", "", "flags for the linker")
	flag.Parse()
	platforms := flag.Args()
	if len(platforms) == 0 {
		platforms = []string{runtime.GOOS + "_" + runtime.GOARCH}
	}
	if err := run(*out, *ldflags, platforms); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func run(out, ldflags string, platforms []string) error {
	version, err := os.ReadFile("tree/version/VERSION")
	if err != nil {
		return err
	}
	licence, err := os.ReadFile("tree/LICENSE")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	stem := "strand_" + strings.TrimSpace(string(version)) + "_"
	for _, platform := range platforms {
		program, err := build(platform, ldflags)
		if err != nil {
			return err
		}
		zipped, err := archive(program, member{"LICENSE", 0o644, licence})
		if err != nil {
			return err
		}
		path := filepath.Join(out, stem+platform+".zip")
		if err := os.WriteFile(path, zipped, 0o644); err != nil {
			return err
		}
		fmt.Println(path)
	}
	return writeSums(out, stem)
}

// member is a file in an archive.
type member struct {
	name    string
	mode    fs.FileMode
	content []byte
}

func build(platform, ldflags string) (member, error) {
	goos, goarch, _ := strings.Cut(platform, "_")
	if goos == "" || goarch == "" {
		return member{}, fmt.Errorf("%q is not OS_ARCH, such as darwin_arm64", platform)
	}
	program := member{name: "terraform", mode: 0o755}
	if goos == "windows" {
		program.name += ".exe"
	}
	dir, err := os.MkdirTemp("", "dist")
	if err != nil {
		return member{}, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, program.name)
	cmd := exec.Command("go", "-C", "tree", "build", "-ldflags", "-s -w "+ldflags, "-o", path, ".")
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOOS="+goos, "GOARCH="+goarch), os.Stderr
	if err := cmd.Run(); err != nil {
		return member{}, fmt.Errorf("building for %s: %w", platform, err)
	}
	program.content, err = os.ReadFile(path)
	return program, err
}

func archive(members ...member) ([]byte, error) {
	var zipped bytes.Buffer
	zipper := zip.NewWriter(&zipped)
	for _, m := range members {
		header := &zip.FileHeader{Name: m.name, Method: zip.Deflate, Modified: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}
		header.SetMode(m.mode)
		w, err := zipper.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := w.Write(m.content); err != nil {
			return nil, err
		}
	}
	err := zipper.Close()
	return zipped.Bytes(), err
}

// writeSums covers every archive of this version in the folder, those of earlier runs too.
func writeSums(out, stem string) error {
	folder := os.DirFS(out)
	names, err := fs.Glob(folder, stem+"*.zip")
	if err != nil {
		return err
	}
	var sums []byte
	for _, name := range names {
		content, err := fs.ReadFile(folder, name)
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), name)
	}
	return os.WriteFile(filepath.Join(out, stem+"SHA256SUMS"), sums, 0o644)
}
