package manual

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the published tables and charts")

// A published table stands between two comments, the first of which holds the
// command that prints it.
var publishedTable = regexp.MustCompile(`(?s)(<!-- table: (.*?) -->\n).*?(<!-- end -->)`)

func TestPublishedTablesAreCurrent(t *testing.T) {
	tables := 0
	for name, text := range manualPages(t) {
		current := publishedTable.ReplaceAllStringFunc(text, func(block string) string {
			tables++
			parts := publishedTable.FindStringSubmatch(block)
			table := strings.TrimSpace(mustShell(t, filepath.Join(root, "results", "published"), parts[2]))
			if table == "" {
				t.Errorf("%s: %s prints nothing", name, parts[2])
			}
			fresh := parts[1] + "\n" + table + "\n\n" + parts[3]
			if fresh != block && !*update {
				t.Errorf("%s: the table of %q is stale; run make report", name, parts[2])
			}
			return fresh
		})
		if *update && current != text {
			if err := os.WriteFile(filepath.Join(root, name), []byte(current), 0o666); err != nil {
				t.Fatal(err)
			}
		}
	}
	if tables == 0 {
		t.Error("found no published table")
	}
}

// The bytes of a PNG differ between architectures, so only the names are compared.
func TestPublishedCharts(t *testing.T) {
	published, fresh := filepath.Join(root, "plots", "published"), t.TempDir()
	t.Setenv("PLOTS", fresh)
	mustShell(t, filepath.Join(root, "results", "published"),
		`fjbench report full.txt --plots "$PLOTS" && peerbench --from peers.txt --plots "$PLOTS" && rm "$PLOTS"/*.svg`)
	if *update {
		if err := os.RemoveAll(published); err != nil {
			t.Fatal(err)
		}
		if err := os.CopyFS(published, os.DirFS(fresh)); err != nil {
			t.Fatal(err)
		}
	}
	if got, expected := mustShell(t, published, "ls"), mustShell(t, fresh, "ls"); got != expected {
		t.Errorf("plots/published holds\n%s\nbut make report draws\n%s", got, expected)
	}
}
