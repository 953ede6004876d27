package peers

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
)

//go:embed rayon/Cargo.toml rayon/main.rs jdk/Driver.java cpp
var sources embed.FS

// A Driver is a program that is ready to run.
type Driver struct {
	Command []string
	Env     []string // added to the environment
	Version string   // of the library
}

// A Builder compiles drivers.
type Builder struct {
	Directory  string // receives the sources and the build outputs
	Toolchains string // a prefix with bin, include and lib, searched before the system's
	Crates     string // a directory of crates for cargo to use in place of its registry; optional
}

// hugePageEnvironment makes glibc's malloc ask for transparent huge pages, as the JVM's
// flag does. Other C libraries ignore it.
var hugePageEnvironment = []string{"GLIBC_TUNABLES=glibc.malloc.hugetlb=1"}

// Build compiles the named driver for this machine's CPU. An error means that
// the peer is missing, and says what failed.
func (b Builder) Build(ctx context.Context, name string) (Driver, error) {
	for _, path := range []*string{&b.Directory, &b.Toolchains, &b.Crates} {
		if *path == "" {
			continue
		}
		var err error
		if *path, err = filepath.Abs(*path); err != nil {
			return Driver{}, err
		}
	}
	if err := b.writeSources(); err != nil {
		return Driver{}, err
	}
	switch name {
	case "rayon":
		return b.buildRayon(ctx)
	case "jdk":
		return b.buildJDK(ctx)
	case "tbb":
		return b.buildCPP(ctx, name, "-ltbb")
	case "vqsort":
		return b.buildCPP(ctx, name, "-lhwy_contrib", "-lhwy")
	}
	return Driver{}, fmt.Errorf("no driver is named %q", name)
}

func (b Builder) writeSources() error {
	return fs.WalkDir(sources, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return os.MkdirAll(filepath.Join(b.Directory, path), 0o777)
		}
		data, err := sources.ReadFile(path)
		if err != nil {
			return err
		}
		target := filepath.Join(b.Directory, path)
		if old, _ := os.ReadFile(target); bytes.Equal(old, data) {
			return nil // a new time stamp would make cargo compile it again
		}
		return os.WriteFile(target, data, 0o666)
	})
}

// findTool returns the toolchains' program of that name, or else the name, for PATH.
func (b Builder) findTool(name string) string {
	if path, err := exec.LookPath(filepath.Join(b.Toolchains, "bin", name)); err == nil {
		return path
	}
	return name
}

func (b Builder) runCommand(ctx context.Context, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = b.Directory
	cmd.Env = append(os.Environ(), "RUSTFLAGS=-C target-cpu=native",
		"PATH="+filepath.Join(b.Toolchains, "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		const maxLineCount = 4
		lines := strings.Split(strings.TrimSpace(stderr.String()), "\n")
		return "", fmt.Errorf("%s: %s", filepath.Base(program), cmp.Or(strings.Join(lines[:min(len(lines), maxLineCount)], "\n"), err.Error()))
	}
	return strings.TrimSpace(string(output)), nil
}

var rayonVersionPattern = regexp.MustCompile(`name = "rayon"\s+version = "([^"]+)"`)

func (b Builder) buildRayon(ctx context.Context) (Driver, error) {
	lockFile := filepath.Join(b.Directory, "rayon", "Cargo.lock")
	// A lock file from another source of crates may name versions that this one lacks.
	if err := os.RemoveAll(lockFile); err != nil {
		return Driver{}, err
	}
	args := []string{"build", "--quiet", "--release", "--manifest-path", "rayon/Cargo.toml", "--target-dir", "rayon/target"}
	if b.Crates != "" {
		args = append(args, "--config", `source.crates-io.replace-with="local"`, "--config", "source.local.directory="+strconv.Quote(b.Crates))
	}
	if _, err := b.runCommand(ctx, b.findTool("cargo"), args...); err != nil {
		return Driver{}, err
	}
	lock, err := os.ReadFile(lockFile)
	if err != nil {
		return Driver{}, err
	}
	version := rayonVersionPattern.FindSubmatch(lock)
	if version == nil {
		return Driver{}, fmt.Errorf("%s names no version of rayon", lockFile)
	}
	return Driver{[]string{filepath.Join(b.Directory, "rayon", "target", "release", "rayon-driver")}, hugePageEnvironment, string(version[1])}, nil
}

func (b Builder) buildJDK(ctx context.Context) (Driver, error) {
	const vectorAPI = "--add-modules=jdk.incubator.vector"
	// An older JDK is refused: it lacks the vector sort, so it is not the peer at its best.
	if _, err := b.runCommand(ctx, b.findTool("javac"), "--release", "25", vectorAPI, "-d", "jdk", "jdk/Driver.java"); err != nil {
		return Driver{}, err
	}
	command := []string{b.findTool("java"), vectorAPI, "-Xlog:disable",
		// The cheapest write barrier. Unless it marks a card only when needed,
		// workers share a line of the card table, and two fork no faster than one.
		"-XX:+UseParallelGC", "-XX:+UseCondCardMark",
		// A fixed young generation that holds a sort's buffer, and has been
		// paged in by the end of the warm-up.
		"-Xms1400m", "-Xmx3g", "-Xmn600m", "-XX:-UseAdaptiveSizePolicy"}
	if runtime.GOOS == "linux" {
		command = append(command, "-XX:+UseTransparentHugePages")
	}
	return b.readVersion(ctx, Driver{Command: append(command, "-cp", filepath.Join(b.Directory, "jdk"), "Driver")})
}

func (b Builder) buildCPP(ctx context.Context, name string, libraries ...string) (Driver, error) {
	program, lib := filepath.Join(b.Directory, name+"-driver"), filepath.Join(b.Toolchains, "lib")
	args := []string{"-std=c++20", "-O3", "-DNDEBUG", "-pthread", "-I" + filepath.Join(b.Toolchains, "include"),
		"cpp/" + name + ".cc", "-o", program, "-L" + lib, "-Xlinker", "-rpath", "-Xlinker", lib}
	if runtime.GOARCH == "amd64" {
		args = append(args, "-march=native", "-mprefer-vector-width=512")
	} else {
		args = append(args, "-mcpu=native")
	}
	if _, err := b.runCommand(ctx, b.findTool("c++"), append(args, libraries...)...); err != nil {
		return Driver{}, err
	}
	return b.readVersion(ctx, Driver{Command: []string{program}, Env: hugePageEnvironment})
}

// readVersion runs d without arguments, for which it prints its library's version.
func (b Builder) readVersion(ctx context.Context, d Driver) (_ Driver, err error) {
	d.Version, err = b.runCommand(ctx, d.Command[0], d.Command[1:]...)
	return d, err
}
