package build

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// hashTestData identifies the files that p's benchmarks may read. Those are, in
// its directory and in each parent inside the repository, testdata and whatever a
// string literal of the package names, as in "../fixtures" or "*.json".
func (p *Package) hashTestData() (string, error) {
	if p.listing.Standard {
		return "", nil
	}
	patterns := p.listLiteralPathElements()
	hash := sha256.New()
	for directory := p.Directory; ; directory = filepath.Dir(directory) {
		entries, err := os.ReadDir(directory)
		if err != nil {
			return "", err
		}
		if directory != p.Directory && !slices.Contains(patterns, "..") {
			patterns = []string{"testdata"}
		}
		for _, entry := range entries {
			isNamed := slices.ContainsFunc(patterns, func(pattern string) bool {
				isMatch, _ := filepath.Match(pattern, entry.Name()) // most literals are not patterns
				return isMatch
			})
			if isNamed {
				if err := hashPath(hash, filepath.Join(directory, entry.Name()), maxLinkDepth); err != nil {
					return "", err
				}
			}
		}
		if directory == p.tree.root || !isInside(p.tree.root, directory) {
			return hex.EncodeToString(hash.Sum(nil)), nil
		}
	}
}

func (p *Package) listLiteralPathElements() []string {
	elements := []string{"testdata"}
	for _, name := range slices.Concat(p.listing.GoFiles, p.listing.TestGoFiles, p.listing.XTestGoFiles) {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(p.Directory, name), nil, parser.SkipObjectResolution)
		if err != nil {
			continue // the compiler reports it
		}
		ast.Inspect(file, func(node ast.Node) bool {
			if literal, isLiteral := node.(*ast.BasicLit); isLiteral && literal.Kind == token.STRING {
				text, _ := strconv.Unquote(literal.Value)
				if text != "*" { // alone, it is an operator or a wildcard of another language
					elements = append(elements, strings.Split(text, "/")...)
				}
			}
			_, isImport := node.(*ast.ImportSpec)
			return !isImport
		})
	}
	slices.Sort(elements)
	return slices.Compact(elements)
}

// maxLinkDepth ends a cycle of symbolic links.
const maxLinkDepth = 3

// hashPath hashes the names and contents of the files at and below root.
func hashPath(hash io.Writer, root string, linkDepth int) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git" && entry.IsDir():
			return filepath.SkipDir
		case entry.Name() == ".git" || entry.IsDir(): // git records no empty directory
			return nil
		}
		fmt.Fprintf(hash, "%q %q\n", strings.TrimPrefix(path, root), entry.Name())
		if entry.Type().IsRegular() {
			return hashFile(hash, path)
		}
		if target, err := filepath.EvalSymlinks(path); err == nil && target != path && linkDepth > 0 {
			return hashPath(hash, target, linkDepth-1)
		}
		return nil
	})
}
