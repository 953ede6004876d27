package machine

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A cpuSignature is the family and model of an x86 CPU, or zero on another architecture.
type cpuSignature struct{ family, model int }

// generations lists the server microarchitectures by signature, as Linux does
// in arch/x86/kernel/cpu/amd.c and asm/intel-family.h.
var generations = []struct {
	name                          string
	family, firstModel, lastModel int
}{
	{"zen1", 0x17, 0x00, 0x2f}, {"zen2", 0x17, 0x30, 0x4f},
	{"zen3", 0x19, 0x00, 0x0f}, {"zen4", 0x19, 0x10, 0x1f}, {"zen4c", 0x19, 0xa0, 0xaf},
	{"zen5", 0x1a, 0x00, 0x0f}, {"zen5c", 0x1a, 0x10, 0x1f}, {"zen6", 0x1a, 0x50, 0x5f},
	{"haswell", 6, 0x3f, 0x3f}, {"broadwell", 6, 0x4f, 0x4f}, {"icelake", 6, 0x6a, 0x6a},
	{"sapphirerapids", 6, 0x8f, 0x8f}, {"emeraldrapids", 6, 0xcf, 0xcf}, {"graniterapids", 6, 0xad, 0xad},
}

func (s cpuSignature) getGeneration() string {
	for _, g := range generations {
		if s.family == g.family && g.firstModel <= s.model && s.model <= g.lastModel {
			return g.name
		}
	}
	return fmt.Sprintf("f%dm%d", s.family, s.model)
}

var (
	brandNoisePattern = regexp.MustCompile(`\((r|tm)\)|@.*|\bw(ith|/) .*|\b(cpu|processor|\d+th gen|\w+-cores?)\b`)
	brandWordPattern  = regexp.MustCompile(`[a-z0-9]+`)
)

// formatMachineName keeps the words of brand that distinguish CPUs. Hypervisors
// give several generations one brand without a part number, such as "AMD EPYC",
// so such a brand gets the generation appended.
func formatMachineName(brand string, signature cpuSignature, threadCount int) string {
	const maxBrandLength = 40
	words := brandWordPattern.FindAllString(brandNoisePattern.ReplaceAllString(strings.ToLower(brand), " "), -1)
	name := strings.Join(words, "-")
	name = cmp.Or(strings.TrimSuffix(name[:min(len(name), maxBrandLength)], "-"), "cpu")
	isPartNumber := func(word string) bool { return len(word) >= 3 && strings.ContainsAny(word, "123456789") }
	if signature.family > 0 && !slices.ContainsFunc(words, isPartNumber) && !slices.Contains(words, signature.getGeneration()) {
		name += "-" + signature.getGeneration()
	}
	return fmt.Sprintf("%s-%dt", name, threadCount)
}
