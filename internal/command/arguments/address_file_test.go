package arguments

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func addressFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "list.txt")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAddressFileAsPeopleSaveIt(t *testing.T) {
	const clean = "# wanted\nmodule.app[\"us #1\"].a.b\na.*[\"東京 \\\"x\\\"\"]\n"
	const want = `[module.app["us #1"].a.b a.*["東京 \"x\""]]`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"clean":             clean,
		"CRLF":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                strings.ReplaceAll(clean, "\n", "\r"),
		"BOM":               "\ufeff" + clean,
		"joined":            "\ufeff# first\n\ufeff" + clean,
		"UTF-16":            utf16,
		"no last newline":   strings.TrimSpace(clean),
		"spaces and blanks": "  " + strings.ReplaceAll(clean, "\n", " \u00a0\n\n\t"),
		"trailing comments": strings.ReplaceAll(clean, "\n", " # \"why\n"),
		"Latin-1 comment":   "# caf\xe9\n" + clean,
	} {
		patterns, diags := readAddressFile("-target-file", addressFile(t, content))
		if got := fmt.Sprint(patterns); got != want || len(diags) > 0 {
			t.Errorf("%s: got %s, %v", name, got, diags.Err())
		}
	}
}

func TestBadAddressFile(t *testing.T) {
	for content, want := range map[string]string{
		"a.b\r\n\r\n# note\r\na.b[x]\r\n":            "list.txt, line 4",
		"a.b, a.c":                                   "list.txt, line 1",
		"a.b[\"caf\xe9\"]":                           "Save the file as UTF-8",
		"a\x00.\x00b\x00":                            "Save the file as UTF-8",
		"a." + strings.Repeat("b", maxAddressBytes):  "limit of 16 KiB",
		strings.Repeat("\n", maxAddressFileBytes+1):  "limit of 16 MiB",
		strings.Repeat("this is no address\n", 1000): "5 problems",
	} {
		_, diags := readAddressFile("-target-file", addressFile(t, content))
		if !diags.HasErrors() || !strings.Contains(diags.Err().Error(), want) {
			t.Errorf("%.40q: got %v, want %q", content, diags.Err(), want)
		}
	}
}

func FuzzAddressFile(f *testing.F) {
	for _, seed := range []string{"a.b\n# c\nmodule.m[*]", "\ufeff a.b[\"#\"]\r\n", "a.b\rbad", "a.b /* x\n*/"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		patterns, diags := parseAddressFile("list.txt", text)
		if diags.HasErrors() {
			return
		}
		// No line that says something is dropped, and none stands for everything.
		want := 0
		for _, line := range strings.FieldsFunc(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
			if line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")); line != "" && line[0] != '#' {
				want++
			}
		}
		if len(patterns) != want {
			t.Errorf("got %d addresses from %q, want %d", len(patterns), text, want)
		}
		for _, p := range patterns {
			if p.String() == "" {
				t.Errorf("%q selects the root module", text)
			}
		}
	})
}
