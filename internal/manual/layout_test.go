package manual

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// allowedImports gives, for each package, those of this module that it may
// import. Names without a slash at their start are under harness/internal.
var allowedImports = map[string]string{
	"/internal/schedulerhook": "",
	"/internal/kernel":        "",
	"/internal/manual":        "",
	"/forkjoin":               "/internal/goroutine /internal/schedulerhook",
	"/internal/goroutine":     "",
	"/internal/mergesort":     "/forkjoin",
	"/internal/chunk":         "/forkjoin",
	"/internal/ordered":       "/forkjoin /internal/chunk /internal/kernel",
	"/internal/keysort":       "/forkjoin /internal/chunk /internal/kernel /internal/mergesort /internal/ordered",
	"/internal/grouping":      "/forkjoin /internal/chunk",
	"/forkjoin/par":           "/forkjoin /internal/chunk /internal/grouping /internal/kernel /internal/keysort /internal/mergesort /internal/ordered",
	"/workloads":              "/forkjoin /internal/mergesort /internal/ordered",
	"/workloads/peers":        "/forkjoin /forkjoin/par /internal/schedulerhook",

	"model":   "",
	"machine": "model",
	"plan":    "machine model",

	"build":    "",
	"testrepo": "",

	"subject":          "machine model",
	"agent":            "agent/strategy machine model subject /forkjoin /workloads",
	"agent/strategy":   "model /forkjoin /internal/schedulerhook",
	"subject/workload": "agent machine model subject",
	"engine":           "machine model subject",

	"subject/driver": "model subject",
	"subject/gotest": "machine model resultfile subject",
	"sweep":          "agent build engine machine model plan resultfile subject/gotest subject/workload",

	"bisect": "analysis build engine gate model",
	"gate":   "analysis build engine model plan resultfile subject subject/gotest subject/workload",

	"sampling": "analysis engine model plan resultfile subject subject/gotest sweep",
	"tune":     "analysis model sampling subject",
	"predict":  "analysis model sampling subject subject/workload",
	"explain":  "analysis engine gate machine model plan sampling subject",

	"resultfile": "model",
	"analysis":   "model resultfile",
	"table":      "analysis model",
	"chart":      "analysis model",
	"report":     "analysis chart model page plan resultfile table",
	"page":       "analysis chart machine model table",

	"/harness":     "agent analysis bisect chart engine explain gate machine model page plan report predict resultfile sampling subject subject/workload sweep table tune /workloads",
	"/cmd/fjbench": "/harness /workloads",

	"peerbench":         "analysis chart engine machine model subject/driver table /workloads/peers",
	"calibrate":         "",
	"calibrate/subject": "/forkjoin /harness /workloads",
}

func TestImportsRunOneWay(t *testing.T) {
	short := strings.NewReplacer(module+"/harness/internal/", "", module, "").Replace
	for line := range strings.Lines(mustShell(t, root, `go list -f '{{.ImportPath}} {{join .Imports " "}}' ./...`)) {
		paths := strings.Fields(line)
		allowed, known := allowedImports[short(paths[0])]
		if !known {
			t.Errorf("%s has no entry in allowedImports", paths[0])
		}
		for _, path := range paths[1:] {
			if strings.HasPrefix(path, module) && !slices.Contains(strings.Fields(allowed), short(path)) {
				t.Errorf("%s must not import %s", paths[0], path)
			}
		}
	}
}

func TestAnotherModuleCompilesOnlyTheStandardLibraryWithForkjoin(t *testing.T) {
	dir := t.TempDir()
	_, example, _ := strings.Cut(pages(t, "README.md")["README.md"], "```go\n")
	example, _, _ = strings.Cut(example, "```")
	program := "package main\nimport (\"context\"; \"fmt\"; \"" + module + "/forkjoin\")\n" + example
	if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte(program), 0o666); err != nil {
		t.Fatal(err)
	}
	t.Setenv("FJBENCH", root)
	t.Setenv("GOPROXY", "off")
	t.Setenv("GOWORK", "off")
	mustShell(t, dir, `go mod init user && go mod edit -require `+module+`@v0.0.0 -replace "`+module+`=$FJBENCH"`)
	if got := mustShell(t, dir, "go run -mod=mod ."); got != "9227465 <nil>\n" {
		t.Errorf("the README's example prints %q", got)
	}
	got := strings.Fields(mustShell(t, dir, `go list -deps -f '{{if not .Standard}}{{.ImportPath}}{{end}}' .`))
	if expected := []string{module + "/internal/goroutine", module + "/internal/schedulerhook", module + "/forkjoin", "user"}; !slices.Equal(got, expected) {
		t.Errorf("it compiles %v", got)
	}
}

func TestTopLevel(t *testing.T) {
	if _, err := os.Stat(filepath.Join(root, ".git")); err != nil {
		t.Skip("not a git checkout")
	}
	got := slices.DeleteFunc(strings.Fields(mustShell(t, root, "git ls-tree --name-only HEAD")),
		func(name string) bool { return name[0] == '.' })
	expected := strings.Fields("CHANGELOG.md Dockerfile LICENSE Makefile README.md cmd docs forkjoin go.mod go.sum harness internal plots results workloads")
	if !slices.Equal(got, expected) {
		t.Errorf("the top level is %v", got)
	}
	mustShell(t, root, "for made in bin/fjbench dist/fjbench results/run/samples.txt plots/run/chart.png; do git check-ignore -q $made || exit; done")
}
