package segment

// HashOf lets the fuzzer get past the check of a name.
var HashOf = hashOf
