mock_provider "google" {
  source = "../../tests/mocks"
}

run "needs_only_a_project" {
  variables {
    project = "acme-ops"
  }

  assert {
    condition     = output.environment.CLUSTERWAKE_PROJECTS == "acme-ops"
    error_message = "The example must manage its own project."
  }
}
