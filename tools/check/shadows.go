package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// shadowsFile lists the upstream code that Strand replaces, copies or relies on the
// inside of. Upstream can change any of it, and every patch will still apply.
const shadowsFile = "testdata/shadowed.txt"

// checkShadows names the Strand code to reread wherever upstream's has changed. With
// -update it records the new hashes instead.
func checkShadows(args []string) error {
	src, err := os.ReadFile(shadowsFile)
	if err != nil {
		return err
	}
	update := slices.Equal(args, []string{"-update"})
	lines := strings.Split(strings.TrimPrefix(string(src), "\ufeff"), "\n")
	var errs []error
	for i, line := range lines {
		fields := strings.Fields(line)
		if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		if len(fields) < 4 {
			return fmt.Errorf("%s:%d: want HASH FILE NAME OURS", shadowsFile, i+1)
		}
		recorded, file, name, ours := fields[0], fields[1], fields[2], strings.Join(fields[3:], " ")
		switch hash, err := hashOf(file, name); {
		case err != nil:
			errs = append(errs, fmt.Errorf("%s:%d: %w; reread %s", shadowsFile, i+1, err, ours))
		case update:
			lines[i] = strings.Replace(line, recorded, hash, 1)
		case hash != recorded:
			errs = append(errs, fmt.Errorf("%s in %s has changed; reread %s, then run \"go run ./tools/check shadows -update\"", name, file, ours))
		}
	}
	if update && len(errs) == 0 {
		return os.WriteFile(shadowsFile, []byte(strings.Join(lines, "\n")), 0o644)
	}
	return errors.Join(errs...)
}

// hashOf hashes a declaration in the tree, without its comments and layout. A type
// stands for its methods in that file too. For go.mod, name is a module, and its line is hashed.
func hashOf(file, name string) (string, error) {
	src, err := os.ReadFile(filepath.Join(treeDir, file))
	if err != nil {
		return "", err
	}
	var text bytes.Buffer
	if file == "go.mod" {
		for line := range strings.Lines(string(src)) {
			if slices.Contains(strings.Fields(line), name) {
				text.WriteString(line)
			}
		}
	} else if err := printDeclarations(&text, src, name); err != nil {
		return "", fmt.Errorf("%s: %w", file, err)
	}
	if text.Len() == 0 {
		return "", fmt.Errorf("%s has no %s", file, name)
	}
	return fmt.Sprintf("%.6x", sha256.Sum256(bytes.Join(bytes.Fields(text.Bytes()), []byte(" ")))), nil
}

func printDeclarations(to *bytes.Buffer, src []byte, name string) error {
	files := token.NewFileSet()
	syntax, err := parser.ParseFile(files, "", src, parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	for _, decl := range syntax.Decls {
		if slices.Contains(namesOf(decl), name) {
			if err := printer.Fprint(to, files, decl); err != nil {
				return err
			}
		}
	}
	return nil
}

// namesOf returns the names that pick a declaration: for a method, TYPE and TYPE.METHOD.
func namesOf(decl ast.Decl) (names []string) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if decl.Recv == nil {
			return []string{decl.Name.Name}
		}
		for node := range ast.Preorder(decl.Recv.List[0].Type) {
			if receiver, ok := node.(*ast.Ident); ok {
				return []string{receiver.Name, receiver.Name + "." + decl.Name.Name}
			}
		}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, spec.Name.Name)
			case *ast.ValueSpec:
				for _, name := range spec.Names {
					names = append(names, name.Name)
				}
			}
		}
	}
	return names
}
