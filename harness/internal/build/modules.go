package build

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/mod/modfile"
)

// A relocation maps a repository's working directory to a copy.
type relocation struct{ original, copy string }

// getCopyPath returns the copy of path, or path if it is outside the repository.
func (r relocation) getCopyPath(path string) string {
	if resolvedPath, err := filepath.EvalSymlinks(path); err == nil {
		path = resolvedPath
	}
	if !isInside(r.original, path) {
		return path
	}
	relativePath, _ := filepath.Rel(r.original, path) // isInside has checked it
	return filepath.Join(r.copy, relativePath)
}

// getOriginalPath is the inverse of getCopyPath.
func (r relocation) getOriginalPath(path string) string {
	return relocation{r.copy, r.original}.getCopyPath(path)
}

// relocateModules rewrites the directories in t's go.work and go.mod files.
// Otherwise a relative path that leaves the repository would not exist, and an
// absolute path into it would silently build the working tree's code.
func (t *Tree) relocateModules(ctx context.Context, workingTree *Tree, move relocation) error {
	workPath, err := workingTree.getGoVariable(ctx, "GOWORK")
	if err != nil {
		return err
	}
	if workPath == "" {
		if workPath, err = t.getGoVariable(ctx, "GOWORK"); err != nil { // only the revision may have one
			return err
		}
		workPath = move.getOriginalPath(workPath)
	}
	if !filepath.IsAbs(workPath) {
		t.environment = []string{"GOWORK=off"}
		modulePath, err := t.getGoVariable(ctx, "GOMOD")
		if err != nil {
			return err
		}
		return move.rewriteModuleFile(modulePath)
	}
	return t.rewriteWorkFile(workPath, move)
}

// rewriteWorkFile gives t the revision's version of the go.work at originalPath,
// or the working tree's if the revision has none: it is often not committed.
func (t *Tree) rewriteWorkFile(originalPath string, move relocation) error {
	copyPath := move.getCopyPath(originalPath)
	text, err := os.ReadFile(copyPath)
	if errors.Is(err, fs.ErrNotExist) {
		text, err = os.ReadFile(originalPath)
	}
	if err != nil {
		return err
	}
	file, err := modfile.ParseWork(originalPath, text, nil)
	if err != nil {
		return err
	}
	var uses []*modfile.Use
	for _, use := range file.Use {
		directory := move.getCopyPath(resolvePath(originalPath, use.Path))
		modulePath := filepath.Join(directory, "go.mod")
		if _, err := os.Stat(modulePath); err != nil {
			continue // the module is newer than the revision
		}
		uses = append(uses, &modfile.Use{Path: directory})
		if err := move.rewriteModuleFile(modulePath); err != nil {
			return err
		}
	}
	file.SetUse(uses)
	isOutside := !isInside(move.copy, copyPath)
	if isOutside {
		copyPath = filepath.Join(t.temporaryDirectory, "go.work")
	}
	if err := move.rewriteReplacements(originalPath, copyPath, file.Replace, file.AddReplace); err != nil {
		return err
	}
	file.Cleanup()
	t.environment = []string{"GOWORK=" + copyPath}
	return os.WriteFile(copyPath, modfile.Format(file.Syntax), 0o666)
}

// rewriteModuleFile does nothing unless copyPath is inside the copy.
func (r relocation) rewriteModuleFile(copyPath string) error {
	// With a vendor directory, replacements are not read, and must match modules.txt.
	_, vendorError := os.Stat(filepath.Join(filepath.Dir(copyPath), "vendor", "modules.txt"))
	if !isInside(r.copy, copyPath) || vendorError == nil {
		return nil
	}
	text, err := os.ReadFile(copyPath)
	if err != nil {
		return err
	}
	file, err := modfile.Parse(copyPath, text, nil)
	if err != nil {
		return nil // the go command reports it as a build error
	}
	if err := r.rewriteReplacements(r.getOriginalPath(copyPath), copyPath, file.Replace, file.AddReplace); err != nil {
		return err
	}
	return os.WriteFile(copyPath, modfile.Format(file.Syntax), 0o666)
}

func (r relocation) rewriteReplacements(originalPath, copyPath string, replacements []*modfile.Replace,
	addReplace func(oldPath, oldVersion, newPath, newVersion string) error) error {
	for _, replacement := range replacements {
		if !modfile.IsDirectoryPath(replacement.New.Path) {
			continue
		}
		directory := r.getCopyPath(resolvePath(originalPath, replacement.New.Path))
		if directory == resolvePath(copyPath, replacement.New.Path) {
			continue
		}
		if err := addReplace(replacement.Old.Path, replacement.Old.Version, directory, ""); err != nil {
			return err
		}
	}
	return nil
}

// resolvePath returns the absolute form of a path that the file at filePath holds.
func resolvePath(filePath, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(filepath.Dir(filePath), path)
}
