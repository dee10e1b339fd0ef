package config

// Service is a process that a lane starts on a free port.
type Service struct {
	Start string `yaml:"start"`
	Ready string `yaml:"ready"`
}

// Hooks are shell commands that run at points of a lane's life.
type Hooks struct {
	Setup    string `yaml:"setup"`
	Signin   string `yaml:"signin"`
	Teardown string `yaml:"teardown"`
}

// Browser sets up the Chromium that lanes, flows and replays use.
type Browser struct {
	// Executable is the path of Chromium.
	Executable string `yaml:"executable"`
}
