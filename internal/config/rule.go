package config

// Rule defines a business rule, or tunes a universal one.
type Rule struct {
	URL      string   `yaml:"url"`
	Select   string   `yaml:"select"`
	Check    string   `yaml:"check"`
	Required bool     `yaml:"required"`
	Severity string   `yaml:"severity"`
	Ignore   []string `yaml:"ignore"`
}
