# Drives Sidekiq's Web UI through Rack, with a session, as a browser would.
require "securerandom"
require "stringio"
require "rack"
require "rack/mock"
require "sidekiq/web"

# Sidekiq 6.5's page for one job's metrics takes this method of Active Support for granted.
String.alias_method(:titleize, :capitalize) unless String.method_defined?(:titleize)

class WebBrowser
  def initialize
    @session = {}
    @client = Rack::MockRequest.new(Sidekiq::Web)
  end

  def visit(path)
    response = @client.get(path, environment)
    {path: path, status: response.status, body: response.body.dup.force_encoding("UTF-8")}
  rescue => error
    {path: path, status: 500, body: error.full_message(highlight: false)}
  end

  # Visits every page that links lead to from the dashboard.
  def crawl
    pages = {}
    paths = ["/"]
    while (path = paths.shift)
      pages[path] = visit(path)
      paths |= pages[path][:body].scan(/<a [^>]*href=["'](\/[^"'?#]*)/).flatten - pages.keys
    end
    pages.values
  end

  # Submits the form on `path` that holds the text `within`, by its button named `button`.
  def press(path, button, within)
    form = visit(path)[:body].scan(/<form.*?<\/form>/m).find { |html| html.include?(within) && html.match?(/name=["']#{button}["']/) }
    raise "#{path} has no form with #{within} and a button named #{button}" unless form

    fields = form.scan(/<input type=["']hidden["'] name=["'](.+?)["'] value=["'](.*?)["']/).to_h
    action = form[/<form[^>]* action=["'](.+?)["']/, 1] || path
    @client.post(action, environment.merge(params: fields.merge(button => "1"))).status
  end

  private

  def environment
    {"rack.session" => @session, "HTTP_SEC_FETCH_SITE" => "same-origin"}
  end
end
