package report_test

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/raysim/raysim/report"
	"github.com/raysim/raysim/scenarios"
)

// The reports in this folder were written by raysim, and are never regenerated: users keep such files as baselines.
const keptReports = "testdata/v1/*.json"

const smallReport = `{
  "apiVersion": "raysim/v1",
  "kind": "Report",
  "runs": [
    {
      "scenario": "café",
      "seed": 1,
      "verdict": "pass",
      "checks": [
        {"name": "a", "status": "pass"},
        {"name": "b", "status": "warn"}
      ]
    }
  ]
}
`

func asJSON(t *testing.T, r *report.Report) []byte {
	t.Helper()
	var text bytes.Buffer
	require.NoError(t, r.Write(&text, report.JSON, report.Options{}))
	return text.Bytes()
}

// assertHolds lets got have fields that want lacks.
func assertHolds(t *testing.T, want, got any, path string) {
	t.Helper()
	switch want := want.(type) {
	case map[string]any:
		require.IsType(t, want, got, path)
		for key, value := range want {
			assertHolds(t, value, got.(map[string]any)[key], path+"."+key)
		}
	case []any:
		require.Len(t, got, len(want), path)
		for i, value := range want {
			assertHolds(t, value, got.([]any)[i], path)
		}
	default:
		assert.Equal(t, want, got, path)
	}
}

func TestKeptReportsOpenWhole(t *testing.T) {
	files, _ := filepath.Glob(keptReports)
	require.NotEmpty(t, files)
	for _, file := range files {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		r, err := report.Read(file)
		require.NoError(t, err)
		var want, got any
		require.NoError(t, json.Unmarshal(data, &want))
		require.NoError(t, json.Unmarshal(asJSON(t, r), &got))
		assertHolds(t, want, got, file+": ")
	}
}

func TestAReportReadsTheSameHoweverItWasSaved(t *testing.T) {
	windows := strings.ReplaceAll(smallReport, "\n", "\r\n")
	saved := []string{smallReport, "\uFEFF" + windows, strings.Replace(smallReport, `"seed"`, `"later": {"x": [1]}, "seed"`, 1)}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		for _, mark := range []unicode.BOMPolicy{unicode.UseBOM, unicode.IgnoreBOM} {
			wide, err := unicode.UTF16(order, mark).NewEncoder().String(windows)
			require.NoError(t, err)
			saved = append(saved, wide)
		}
	}
	clean, err := report.ReadAll(strings.NewReader(smallReport), "r.json")
	require.NoError(t, err)
	for _, text := range saved {
		reports, err := report.ReadAll(strings.NewReader(text+text), "r.json")
		require.NoError(t, err)
		require.Len(t, reports, 2)
		assert.Equal(t, string(asJSON(t, clean[0])), string(asJSON(t, reports[1])))
	}
}

func TestDamageIsNamedByFileLineAndCause(t *testing.T) {
	with := func(old, text string) string { return strings.Replace(smallReport, old, text, 1) }
	for want, text := range map[string]string{
		"r.json:1: the report is empty":                                       " \n",
		"r.json:1: this is not a JSON report":                                 "PASS blue-green",
		"r.json:1: this is not a report":                                      with("Report", "Scenario"),
		`r.json:2: apiVersion "raysim/v2" is newer`:                           strings.Replace(with("v1", "v2"), `"seed": 1`, `"seed": {}`, 1),
		"r.json:7: the report is cut short":                                   strings.Split(smallReport, `"verdict"`)[0],
		"r.json:8: the report is damaged: invalid character":                  with(`"seed": 1,`, `"seed": 1`),
		"r.json:7: the report is damaged: runs.seed cannot be a JSON string":  with(`"seed": 1`, `"seed": "1"`),
		`r.json:8: the report is damaged: run 1 has the unknown verdict "ok"`: with("pass", "ok"),
		`r.json:11: the report is damaged: run 1 gives the check "b"`:         with("warn", "meh"),
		"r.json:5: the report is damaged: run 1 has no checks":                with("checks", "chicks"),
		"r.json:4: the report is damaged: run 1 names no scenario":            with(`"runs": [`, `"runs": [null,`),
		"r.json:1: the report is damaged: it has no list of runs":             with("runs", "ruins"),
		"r.json:4: the report is damaged: there must be at least 1 seed":      with(`"runs"`, `"sweep": {}, "runs"`),
		"r.json:4: the report is damaged: its plan names a run":               with(`"runs"`, `"plan": {"trials": [{"run": 1}]}, "runs"`),
		"r.json:6: the byte 0xE9 is not UTF-8":                                with("é", "\xe9"),
		"r.json:16: this is not a JSON report":                                smallReport + "done",
	} {
		_, err := report.ReadAll(strings.NewReader(text), "r.json")
		require.ErrorContains(t, err, want)
		assert.ErrorAs(t, err, new(*scenarios.Error))
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(smallReport))
	files, _ := filepath.Glob(keptReports)
	for _, file := range files {
		data, err := os.ReadFile(file)
		require.NoError(f, err)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		reports, err := report.ReadAll(bytes.NewReader(data), "r.json")
		if err != nil {
			require.ErrorAs(t, err, new(*scenarios.Error))
			return
		}
		if merged, err := report.Merge(reports...); err == nil {
			reports = append(reports, merged)
		}
		for _, r := range reports {
			for _, format := range []report.Format{report.Text, report.CSV, report.JUnit, report.Markdown, report.HTML} {
				require.NoError(t, r.Write(io.Discard, format, report.Options{Verbose: true}))
			}
			if diff, err := (report.Comparison{Baseline: r}).Diff(r); err == nil {
				assert.Empty(t, diff.Runs, "a report differs from itself")
			}
		}
	})
}
