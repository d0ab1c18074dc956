package config

// ParseVariables is [Environment] for a .env file in memory, with outer in the place of the process's variables.
func ParseVariables(name string, data []byte, outer func(string) (string, bool)) (func(string) (string, bool), error) {
	return parseDotenv(name, data, outer)
}
