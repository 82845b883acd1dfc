terraform {
  # Exit code 3 would fail a unit, so finish what is deferred within the apply.
  extra_arguments "converge" {
    commands  = ["apply"]
    arguments = ["-converge", "-max-destroy=0"]
  }
}
