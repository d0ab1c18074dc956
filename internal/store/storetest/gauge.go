package storetest

func gaugeTests() []test { return nil }
