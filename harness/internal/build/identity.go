package build

import (
	"context"
	"crypto/sha256"
	"debug/elf"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A sourceSet is the input of a binary, apart from the standard library.
type sourceSet struct {
	description  string // import paths, file names, module versions and settings
	paths        []string
	goPathByName map[string]string // the name is the import path with the file name
	hash         string
	isIncomplete bool // C and assembly can include files that the go command does not list
}

func (s *sourceSet) computeHash() (string, error) {
	hash := sha256.New()
	io.WriteString(hash, s.description)
	for _, path := range s.paths {
		if err := hashFile(hash, path); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

func hashFile(hash io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	byteCount, err := io.Copy(hash, file)
	fmt.Fprintln(hash, byteCount)
	return err
}

// IsIdentical reports whether p and other, of two trees, have the same binary
// and the same test data. It builds layout 1 of other, and of p if their sources
// differ. From then on, BuildBinary fails if a package's sources change: all
// layouts must be one program.
func (p *Package) IsIdentical(ctx context.Context, other *Package) (bool, error) {
	var dataHashes, codeHashes [2]string
	for index, side := range []*Package{p, other} {
		var err error
		if err = side.listSources(ctx); err != nil {
			return false, err
		}
		if dataHashes[index], err = side.hashTestData(); err != nil {
			return false, err
		}
	}
	hasSameData := dataHashes[0] == dataHashes[1]
	if hasSameData && p.sources.hash == other.sources.hash && !p.sources.isIncomplete {
		_, err := other.BuildBinary(ctx, 1)
		return err == nil, err
	}
	if err := BuildLayouts(ctx, []*Package{p, other}, 1); err != nil {
		return false, err
	}
	for index, side := range []*Package{p, other} {
		var err error
		if codeHashes[index], err = hashMachineCode(side.pathByLayout[1]); err != nil {
			return false, err
		}
	}
	return hasSameData && codeHashes[0] == codeHashes[1], nil
}

func (p *Package) listSources(ctx context.Context) error {
	if p.sources != nil {
		return nil
	}
	listings, err := p.tree.runGoList(ctx, "-deps", fmt.Sprint("-test=", !p.IsHarness), p.ImportPath)
	if err != nil {
		return err
	}
	var description strings.Builder
	goVersion, err := p.tree.getGoVariable(ctx, "GOVERSION") // go.mod can select a toolchain
	if err != nil {
		return err
	}
	sources := &sourceSet{goPathByName: map[string]string{}}
	for _, entry := range listings {
		fmt.Fprintln(&description, goVersion, entry.ImportPath, entry.DefaultGODEBUG)
		module := entry.Module
		if module != nil && module.Replace != nil {
			module = module.Replace
		}
		switch {
		case entry.Standard || entry.ImportPath == p.ImportPath+".test": // the latter is generated
			continue
		case module != nil && module.Version != "" && module.Dir != "": // immutable, unlike a vendored copy
			fmt.Fprintln(&description, module.Path, module.Version)
			continue
		case module != nil:
			fmt.Fprintln(&description, module.GoVersion)
		}
		sources.isIncomplete = sources.isIncomplete || entry.CgoFiles != nil || entry.SFiles != nil
		names := slices.Concat(entry.GoFiles, entry.CgoFiles, entry.CFiles, entry.CXXFiles, entry.MFiles,
			entry.HFiles, entry.FFiles, entry.SFiles, entry.SysoFiles, entry.EmbedFiles)
		if _, err := os.Stat(filepath.Join(entry.Dir, "default.pgo")); err == nil {
			names = append(names, "default.pgo")
		}
		for _, name := range entry.GoFiles {
			sources.goPathByName[entry.ImportPath+"/"+name] = filepath.Join(entry.Dir, name)
		}
		fmt.Fprintf(&description, "%q\n", names)
		for _, name := range names {
			sources.paths = append(sources.paths, filepath.Join(entry.Dir, name))
		}
	}
	sources.description = description.String()
	if sources.hash, err = sources.computeHash(); err != nil {
		return err
	}
	p.sources = sources
	return nil
}

func (p *Package) checkSourcesUnchanged() error {
	if p.sources == nil {
		return nil
	}
	if hash, err := p.sources.computeHash(); err != nil || hash != p.sources.hash {
		return fmt.Errorf("the source files of %s changed during the comparison; run it again, or commit them and pass --head HEAD to keep editing", p.ImportPath)
	}
	return nil
}

// hashMachineCode identifies the instructions and data of the binary at path. In
// an ELF file it ignores source paths, line numbers and build identifiers.
func hashMachineCode(path string) (string, error) {
	hash := sha256.New()
	file, err := elf.Open(path)
	if err != nil {
		err = hashFile(hash, path)
		return hex.EncodeToString(hash.Sum(nil)), err
	}
	defer file.Close()
	for _, section := range file.Sections {
		isMetadata := section.Type == elf.SHT_NOTE || section.Name == ".gopclntab" || section.Name == ".go.module"
		if isMetadata || section.Flags&elf.SHF_ALLOC == 0 {
			continue
		}
		fmt.Fprintln(hash, section.Name, section.Size)
		if section.Type != elf.SHT_NOBITS {
			if _, err := io.Copy(hash, section.Open()); err != nil {
				return "", err
			}
		}
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}
