package world

// Methods lets a test pair the World's Go with other code, or replace a part of it.
var Methods = methods
