package storetest

func deskTests() []test { return nil }
