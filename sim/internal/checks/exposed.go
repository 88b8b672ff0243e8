package checks

func dashboardExposed(*run) Outcome { return skipped("no exposure add-on") }
