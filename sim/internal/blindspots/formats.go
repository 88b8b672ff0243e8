package blindspots

import (
	"regexp"
	"strconv"
	"strings"
)

// This file finds settings that only concern logs and metrics, with a value that Ray 2.52 cannot parse and dies of.

var variableFormats = shape{
	doubtful(`RAY_ROTATION_* RAY_LOG_MONITOR_* RAY_RUNTIME_ENV_LOG_TO_DRIVER_ENABLED RAY_SERVE_METRICS_EXPORT_INTERVAL_MS RAY_SERVE_REQUEST_PATH_LOG_BUFFER_SIZE
		RAY_USAGE_STATS_PROMPT_ENABLED RAY_USAGE_STATS_REPORT_INTERVAL_S`, unlike(`\s*[-+]?\d[\d_]*\s*`)),
	doubtful("RAY_LOGGING_CONFIG_ENCODING", unlike(`TEXT|JSON`)),
	doubtful("RAY_LOGGER_LEVEL", unlike(`(?i)debug|info|warn|warning|error|critical|fatal|notset`)),
	doubtful("RAY_SERVE_*_BUCKETS_MS", func(s site) bool { return isLiteral(s) && !ascends(s.text()) }),
	// Only a head reads it, and not after this option.
	doubtful("RAY_USAGE_STATS_ENABLED", func(s site) bool {
		return unlike(`0|1`)(s) && s.group != nil && !isWorker(s) && !strings.EqualFold(s.group.Text("rayStartParams", "disable-usage-stats"), "true")
	}),
}

// KubeRay passes true as a bare flag and leaves out false, but for the few options that it knows to take those as values.
var startParamFormats = shape{
	doubtful("disable-usage-stats no-redirect-output no-monitor ray-debugger-external verbose", unlike(`(?i)true|false`)),
	doubtful("include-log-monitor", unlike(`(?i)true|false|[01tfyn]|yes|no|on|off`)),
	doubtful("log-style", unlike(`(?i)auto|record|pretty|false`)),
	doubtful("log-color", unlike(`(?i)auto|true|false`)),
}

// isLiteral reports whether a value is known as written: it is not from elsewhere, a Secret's base64, or filled in later.
func isLiteral(s site) bool {
	text, isText := s.value.(string)
	return isText && text != "" && !strings.Contains(text, "$") && !strings.Contains(s.path.String(), "secretRef")
}

func unlike(pattern string) func(site) bool {
	return func(s site) bool {
		return isLiteral(s) && !regexp.MustCompile(`^(?:`+pattern+`)$`).MatchString(s.text())
	}
}

// ascends reports whether a text is positive numbers in rising order, with commas between them.
func ascends(list string) bool {
	last := 0.0
	for item := range strings.SplitSeq(list, ",") {
		number, err := strconv.ParseFloat(strings.TrimSpace(item), 64)
		if err != nil || number <= last {
			return false
		}
		last = number
	}
	return true
}
