import { ApplicationWorker, worker } from 'pillion';
import { recordDelivery } from './deliveries';

@worker({
  name: 'Demo::WelcomeWorker',
  featureCategory: 'onboarding',
  urgency: 'high',
  idempotent: true,
  loggableArguments: [0],
})
export class WelcomeWorker extends ApplicationWorker {
  async perform(name: string) {
    await recordDelivery(`Welcome, ${name}`);
  }
}

let gatewayFailures = 2;

@worker({
  name: 'Demo::ReceiptWorker',
  featureCategory: 'billing',
  urgency: 'low',
  idempotent: true,
  loggableArguments: [0],
  retry: 5,
  // In seconds. The default backoff starts at 15 and grows.
  retryIn: () => 1,
})
export class ReceiptWorker extends ApplicationWorker {
  async perform(orderId: number) {
    if (gatewayFailures-- > 0) throw new Error('The payment gateway timed out');
    await recordDelivery(`Receipt for order ${orderId}`);
  }
}
