package terraform

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// modelSyntax is one block of source, which can be written in either syntax.
type modelSyntax struct {
	labels []string
	// exprs are evaluated, and literal ones are taken as they are written.
	exprs   [][2]string
	literal [][2]string
	blocks  []*modelSyntax
}

// add appends a nested block.
func (s *modelSyntax) add(labels ...string) *modelSyntax {
	s.blocks = append(s.blocks, &modelSyntax{labels: labels})
	return s.blocks[len(s.blocks)-1]
}

func (s *modelSyntax) setLiteral(name, text string) {
	s.literal = append(s.literal, [2]string{name, text})
}

func (s *modelSyntax) set(name, format string, args ...any) {
	s.exprs = append(s.exprs, [2]string{name, fmt.Sprintf(format, args...)})
}

func (s *modelSyntax) native() string {
	text := s.labels[0]
	for _, label := range s.labels[1:] {
		text += fmt.Sprintf(" %q", label)
	}
	text += " {\n"
	for _, arg := range slices.Concat(s.literal, s.exprs) {
		text += fmt.Sprintf("  %s = %s\n", arg[0], arg[1])
	}
	return text + s.nativeBlocks() + "}\n"
}

func (s *modelSyntax) nativeBlocks() (text string) {
	for _, block := range s.blocks {
		text += block.native()
	}
	return text
}

// jsonUnder returns the block's body, inside an object for each of the labels.
func (s *modelSyntax) jsonUnder(labels []string) json.RawMessage {
	body := s.jsonBody()
	for _, label := range slices.Backward(labels) {
		body = modelJSON(map[string]json.RawMessage{label: body})
	}
	return body
}

func (s *modelSyntax) jsonBody() json.RawMessage {
	body := map[string]json.RawMessage{}
	for _, arg := range s.exprs {
		body[arg[0]] = modelJSON("${" + arg[1] + "}")
	}
	for _, arg := range s.literal {
		switch text := arg[1]; {
		case text == "true" || strings.HasPrefix(text, `"`):
			body[arg[0]] = json.RawMessage(text)
		case strings.HasPrefix(text, "["):
			body[arg[0]] = modelJSON(strings.Split(text[1:len(text)-1], ", "))
		default:
			body[arg[0]] = modelJSON(text)
		}
	}
	for _, block := range s.blocks {
		body[block.labels[0]] = block.jsonUnder(block.labels[1:])
	}
	return modelJSON(body)
}

func modelJSON[T any](v T) json.RawMessage {
	src, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return src
}
