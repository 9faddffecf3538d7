package cubefile

// LabelsIn reads the file that a Reading's Labels names, without a cube.
func LabelsIn(path string, channels int) ([]string, error) { return loadLabels(path, channels) }
