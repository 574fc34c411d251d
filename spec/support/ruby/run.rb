# Reads {"code", "input"} from standard input, evaluates the code, and prints its value as JSON.
require "json"

request = JSON.parse($stdin.read)
result = $stdout.dup
$stdout.reopen($stderr) # Sidekiq logs to standard output.

ENV["SIDEKIQ_METRICS_BETA"] = "1" # Sidekiq 6.5 has no execution metrics otherwise.
require "sidekiq"
require "sidekiq/api"
require_relative "jobs"
autoload :WebBrowser, File.expand_path("web_browser", __dir__)

scope = TOPLEVEL_BINDING.dup
scope.local_variable_set(:input, request["input"])
result.write(JSON.generate(scope.eval(request["code"], "(snippet)")))
