package jsontree

// Share changes fresh, which nothing else may hold yet, to use old's copy of each part that is equal. A history keeps
// every state of an object, and most differ in little.
func Share(fresh, old map[string]any) {
	for key, value := range fresh {
		if other, found := old[key]; found && Equal(value, other) {
			fresh[key] = other
		} else if fields, isMap := value.(map[string]any); isMap {
			oldFields, _ := other.(map[string]any)
			Share(fields, oldFields)
		}
	}
}
