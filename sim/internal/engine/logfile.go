package engine

import (
	"encoding/json"
	"regexp"

	"sigs.k8s.io/yaml"

	"github.com/raysim/raysim/reconcile"
)

var logFileFlag = regexp.MustCompile(`^--?log-file-path(=|$)`)

// withoutLogFile keeps settings that were copied from a real cluster from writing to a file on this machine.
func withoutLogFile(launch reconcile.Launch) reconcile.Launch {
	given := launch.Args
	launch.Args = nil
	for i := 0; i < len(given); i++ {
		if flag := logFileFlag.FindStringSubmatch(given[i]); flag == nil {
			launch.Args = append(launch.Args, given[i])
		} else if flag[1] == "" {
			i++ // its value is the next argument
		}
	}
	var config map[string]any
	if yaml.Unmarshal([]byte(launch.Config), &config) == nil && config != nil {
		delete(config, "logFile")
		text, _ := json.Marshal(config) // it came from JSON
		launch.Config = string(text)
	}
	return launch
}
