package terraform

import (
	"path"
	"regexp"
	"strings"
)

var (
	sourceFileHeader = regexp.MustCompile(`(?m)^\s*-- (\S+) --$`)
	sourceBlockStart = regexp.MustCompile(`(?m)^\s*(resource|data|ephemeral) "\w+" "(\w+)" \{\s*(count|for_each|name)?`)
	addressNoise     = regexp.MustCompile(`\bt(_\w+)?\.|module\.|"`)
)

// commonLocals are in every root module, for a step to override.
const commonLocals = `locals { keys = toset(["x", "y"]); k = "x"; rev = 1; cbd = false }`

// shortAddr drops the type, the word "module" and the quotes: m[x].a[0].
func shortAddr(addr string) string { return addressNoise.ReplaceAllString(addr, "") }

// sourceFiles splits a configuration at lines like "-- m/main.tf --". Two things
// keep configurations short. A block may stand on one line, with "; " between
// its arguments. And a block that does not start with a name is named by its
// short address, for which count or for_each must come first, and a module with
// keys must take its own as var.key.
func sourceFiles(source string) map[string]string {
	files, name := map[string]string{"common.tf": unfolded(commonLocals)}, "main.tf"
	headers := sourceFileHeader.FindAllStringSubmatch(source, -1)
	for i, text := range sourceFileHeader.Split(source, -1) {
		if i > 0 {
			name = headers[i-1][1]
		}
		switch {
		case strings.HasSuffix(name, ".json"):
			files[name] = text
		case strings.HasSuffix(name, "override.tf"):
			files[name] = unfolded(text)
		default:
			files[name] = unfolded(withNames(path.Dir(name), text))
		}
	}
	return files
}

func unfolded(text string) string {
	return strings.NewReplacer("{ ", "{\n", " }", "\n}", "; ", "\n").Replace(text) + "\n"
}

func withNames(module, text string) string {
	prefix := ""
	if strings.Contains(text, `variable "key"`) {
		prefix = module + "[${var.key}]."
	} else if module != "." {
		prefix = module + "."
	}
	return sourceBlockStart.ReplaceAllStringFunc(text, func(start string) string {
		match := sourceBlockStart.FindStringSubmatch(start)
		if match[3] == "name" {
			return start
		}
		mode := strings.TrimPrefix(match[1]+".", "resource.")
		key := map[string]string{"count": "[${count.index}]", "for_each": "[${each.key}]"}[match[3]]
		return strings.Replace(start, "{", "{\nname = \""+prefix+mode+match[2]+key+"\"\n", 1)
	})
}
