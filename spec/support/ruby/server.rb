# What a Sidekiq process of the specs loads.
require_relative "jobs"

$stdout.sync = true
Sidekiq.configure_server { |config| config.on(:heartbeat) { puts JSON.generate(message: "First heartbeat sent") } }
TOPLEVEL_BINDING.eval(ENV.fetch("BOOT_CODE").dup.force_encoding("UTF-8"), "(boot)")
