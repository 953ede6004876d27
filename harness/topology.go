package harness

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/fjbench/fjbench/harness/internal/machine"
)

func (a *app) topologyCommand() *cobra.Command {
	var sysroot, format string
	cmd := &cobra.Command{
		Use:   "topology",
		Short: "Show this machine's CPUs and the topologies that can be measured on it",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			write, ok := map[string]func(io.Writer, *machine.Machine) error{
				"text": writeMachineText,
				"json": writeMachineJSON,
			}[strings.ToLower(format)]
			if !ok {
				return fmt.Errorf("--format %s: no such format; choose text or json", format)
			}
			m, err := describeMachine(sysroot)
			if err != nil {
				return err
			}
			return write(a.stdout, m)
		},
	}
	cmd.Flags().StringVar(&sysroot, "sysroot", "", "describe the Linux machine whose sys and proc are saved in `DIR`")
	cmd.Flags().StringVar(&format, "format", "text", "text or json")
	return cmd
}

// describeMachine describes the machine saved in sysroot, or this one if that is empty.
func describeMachine(sysroot string) (*machine.Machine, error) {
	if sysroot == "" {
		return machine.Describe()
	}
	m, err := machine.DescribeSaved(sysroot)
	if err != nil {
		return nil, fmt.Errorf("--sysroot %w", err)
	}
	return m, nil
}

func writeMachineJSON(w io.Writer, m *machine.Machine) error {
	out := json.NewEncoder(w)
	out.SetIndent("", "  ")
	return out.Encode(m)
}

func writeMachineText(w io.Writer, m *machine.Machine) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	line := func(known bool, label, format string, args ...any) {
		if known {
			fmt.Fprintf(out, "%s\t%s\n", label, fmt.Sprintf(format, args...))
		}
	}
	line(true, "machine", "%s", m.Name)
	line(m.ID != "", "id", "%s", m.ID)
	line(true, "cpu", "%s", m.CPU)
	line(m.Model != "", "model", "%s", m.Model)
	line(len(m.Features) > 0, "features", "%s", strings.Join(m.Features, " "))
	line(m.Virtual, "virtual", "yes")
	line(true, "sockets", "%d", m.Sockets)
	line(true, "cores", "%d", m.Cores)
	line(true, "threads", "%d", m.Threads)
	line(m.L3Groups > 0, "L3 caches", "%d", m.L3Groups)
	line(m.Nodes > 0, "NUMA nodes", "%d", m.Nodes)
	line(m.L1D > 0, "L1 data size", "%d KiB", m.L1D>>10)
	line(m.L2 > 0, "L2 size", "%d KiB", m.L2>>10)
	line(m.L3 > 0, "L3 size", "%d KiB", m.L3>>10)
	line(m.Memory > 0, "memory", "%d MiB", m.Memory>>20)
	line(m.Quota > 0, "CPU quota", "%.4g CPUs", m.Quota)
	line(m.Scaling != "", "clock varies by", "%s", m.Scaling)
	line(!m.Pinned, "pinning", "not possible on this system")

	fmt.Fprint(out, "\ntopology\tthreads\tCPUs\n")
	for _, t := range m.Topologies {
		cpus := machine.FormatCPUs(t.CPUs)
		if t.AliasOf != "" {
			cpus = "same as " + t.AliasOf
		}
		fmt.Fprintf(out, "%s\t%d\t%s\n", t.Name, len(t.CPUs), cpus)
	}
	return out.Flush()
}
