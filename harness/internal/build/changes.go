package build

import (
	"bytes"
	"context"
	"encoding/json"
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

// BuildInstrumentedBinary builds p so that it creates the directory markerPath
// when it enters a function that is new or changed since base. Both paths are
// empty if there is no such function. IsIdentical must have compared the packages.
//
// Constants, types, assembly and modules are not compared, so a benchmark that
// creates no marker may still have changed.
func (p *Package) BuildInstrumentedBinary(ctx context.Context, base *Package) (binaryPath, markerPath string, err error) {
	directory, err := os.MkdirTemp(p.tree.temporaryDirectory, "overlay-")
	if err != nil {
		return "", "", err
	}
	markerPath = filepath.Join(directory, "marker")
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for name, path := range p.sources.goPathByName {
		source, err := os.ReadFile(path)
		if err != nil {
			return "", "", err
		}
		baseSource, _ := os.ReadFile(base.sources.goPathByName[name]) // empty for a new file
		fileIndex := len(overlay.Replace)
		if instrumented := instrumentChanges(source, baseSource, fileIndex, markerPath); instrumented != nil {
			overlay.Replace[path] = filepath.Join(directory, fmt.Sprint(fileIndex, ".go"))
			if err := os.WriteFile(overlay.Replace[path], instrumented, 0o666); err != nil {
				return "", "", err
			}
		}
	}
	if len(overlay.Replace) == 0 {
		return "", "", nil
	}
	overlayPath := filepath.Join(directory, "overlay.json")
	text, _ := json.Marshal(overlay) // it holds only strings
	if err := os.WriteFile(overlayPath, text, 0o666); err != nil {
		return "", "", err
	}
	binaryPath, err = p.linkBinary(ctx, 1, "-overlay="+overlayPath)
	return binaryPath, markerPath, err
}

// instrumentChanges returns nil if baseSource has every function of source.
// fileIndex keeps the added names unique in a package.
func instrumentChanges(source, baseSource []byte, fileIndex int, markerPath string) []byte {
	if bytes.Equal(source, baseSource) {
		return nil
	}
	_, baseOffsets := parseFunctions(baseSource)
	importOffset, bodyOffsets := parseFunctions(source)
	var changedOffsets []int
	for text, offset := range bodyOffsets {
		if _, isUnchanged := baseOffsets[text]; !isUnchanged {
			changedOffsets = append(changedOffsets, offset)
		}
	}
	if changedOffsets == nil {
		return nil
	}
	slices.Sort(changedOffsets)
	name := fmt.Sprint("fjbenchMark", fileIndex)
	result := slices.Clone(source)
	for _, offset := range slices.Backward(changedOffsets) {
		result = slices.Insert(result, offset, []byte(name+"();")...)
	}
	result = slices.Insert(result, importOffset, []byte(`; import (fjbenchOS "os"; fjbenchSync "sync")`)...)
	return fmt.Appendf(result, "\nvar %s = fjbenchSync.OnceFunc(func() { fjbenchOS.Mkdir(%q, 0o777) })\n", name, markerPath)
}

// parseFunctions returns the offset after the package clause, and the offset of
// each function's first statement by the function's text, without comments or spacing.
func parseFunctions(source []byte) (importOffset int, bodyOffsets map[string]int) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", source, parser.SkipObjectResolution)
	if err != nil {
		return 0, nil
	}
	bodyOffsets = map[string]int{}
	for _, declaration := range file.Decls {
		if function, isFunction := declaration.(*ast.FuncDecl); isFunction && function.Body != nil {
			var text strings.Builder
			_ = printer.Fprint(&text, files, function) // a Builder cannot fail
			bodyOffsets[strings.Join(strings.Fields(text.String()), "")] = files.Position(function.Body.Lbrace).Offset + 1
		}
	}
	return files.Position(file.Name.End()).Offset, bodyOffsets
}
