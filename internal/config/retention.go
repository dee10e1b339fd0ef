package config

// Retention sets how long things are kept, in periods such as "7d".
type Retention struct {
	Passed    string `yaml:"passed"`
	Failed    string `yaml:"failed"`
	Ticket    string `yaml:"ticket"`
	Lanes     string `yaml:"lanes"`
	Manifests string `yaml:"manifests"`
	Pages     string `yaml:"pages"`
}

// Jira names the team's tracker. Credentials come from the environment.
type Jira struct {
	URL     string `yaml:"url"`
	Project string `yaml:"project"`
}
