package funcs

import "github.com/hashicorp/terraform/internal/lang/conversion"

func init() {
	DescriptionList["convert"] = descriptionEntry{Description: conversion.Description, ParamDescription: []string{"", ""}}
}
