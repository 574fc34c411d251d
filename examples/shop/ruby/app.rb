# The Ruby half of the shop.
require "sidekiq"

$stdout.sync = true

# Stand-ins for Pillion's workers. Ruby knows no routing rules, so each names the queue that `pillion routes` shows.
module Orders
  class PlaceWorker
    include Sidekiq::Job
    sidekiq_options queue: "urgent"
  end

  class TaxWorker
    include Sidekiq::Job
    sidekiq_options queue: "pillion"
  end
end

module Mail
  # Subscribed to Orders::PlacedEvent in workers/setup.ts.
  class ThankYouWorker
    include Sidekiq::Job

    def perform(_event_name, data)
      puts "Thank you for order #{data.fetch("order_id")}"
    end
  end
end
