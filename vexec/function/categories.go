package function

// categories lists every built-in function. To add one, define it in the file
// of its category, and run this package's tests with -rewrite for the reference.
func categories() []category {
	return []category{
		{"Operators", operators()},
		{"Conditions and NULL", conditionalFunctions()},
	}
}
