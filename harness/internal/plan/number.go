package plan

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strings"
)

var (
	numberPattern = regexp.MustCompile(`^(\d+(?:_\d+)*(?:\.\d+)?(?:e\+?\d{1,2})?)([kmg]?)$`)
	numberScales  = map[string]int64{"": 1, "k": 1e3, "m": 1e6, "g": 1e9}
	// A point before three digits groups thousands in much of the world.
	pointGroupedPattern = regexp.MustCompile(`^\d+\.\d{3}$`)
)

// ParseNumber parses an integer of 1 or more, typed as 500000, 500_000,
// 500k, 20M, 1.5G or 2e7. The suffixes are powers of 1000.
func ParseNumber(text string) (int, error) {
	text = strings.TrimSpace(text)
	parts := numberPattern.FindStringSubmatch(strings.ToLower(text))
	switch {
	case parts == nil:
		return 0, fmt.Errorf("%q is not a whole number of 1 or more; write it as 500000, 500_000, 500k, 20M or 2e7", text)
	case pointGroupedPattern.MatchString(text):
		return 0, fmt.Errorf("%q may be a fraction or grouped thousands; group digits as in 500_000", text)
	case len(text) > 1 && text[0] == '0' && text[1] != '.':
		return 0, fmt.Errorf("%q starts with 0; commas separate the items of a list, so group digits as in 500_000", text)
	}
	value, _ := new(big.Rat).SetString(strings.ReplaceAll(parts[1], "_", "")) // the syntax is checked
	value.Mul(value, big.NewRat(numberScales[parts[2]], 1))
	switch {
	case !value.IsInt() || value.Sign() == 0:
		return 0, fmt.Errorf("%q is not a whole number of 1 or more", text)
	case value.Num().Cmp(big.NewInt(math.MaxInt)) > 0:
		return 0, fmt.Errorf("%q is above the limit of %d", text, math.MaxInt)
	}
	return int(value.Num().Int64()), nil
}
