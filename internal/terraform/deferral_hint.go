package terraform

// deferralHint ends the errors for an unknown count or for_each.
const deferralHint = "\n\nTo leave these instances for a later run and plan all the rest, give the command the -allow-deferral option. \"terraform apply -converge\" repeats that until nothing is left."
