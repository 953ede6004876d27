package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"strconv"

	"golang.org/x/perf/benchfmt"
)

// A csvRow maps column names to fields.
type csvRow map[string]string

// getNumber returns NaN if the column is missing or holds no number.
func (r csvRow) getNumber(column string) float64 {
	number, err := strconv.ParseFloat(r[column], 64)
	if err != nil {
		return math.NaN()
	}
	return number
}

// parseCSV returns the rows after the header. There is at least one.
func parseCSV(text []byte) ([]csvRow, error) {
	records, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil || len(records) < 2 {
		return nil, fmt.Errorf("expected a CSV header and rows, got:\n%s", text)
	}
	var rows []csvRow
	for _, record := range records[1:] {
		row := csvRow{}
		for i, field := range record {
			row[records[0][i]] = field
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// parseBenchmarks returns the values of one unit in go test output, by
// benchmark name. There is at least one.
func parseBenchmarks(text []byte, unit string) (map[string][]float64, error) {
	valuesByName := map[string][]float64{}
	reader := benchfmt.NewReader(bytes.NewReader(text), "output")
	for reader.Scan() {
		if result, isResult := reader.Result().(*benchfmt.Result); isResult {
			if value, hasUnit := result.Value(unit); hasUnit {
				valuesByName[result.Name.String()] = append(valuesByName[result.Name.String()], value)
			}
		}
	}
	if len(valuesByName) == 0 {
		return nil, fmt.Errorf("expected a benchmark result in %s, got:\n%s", unit, text)
	}
	return valuesByName, reader.Err()
}
