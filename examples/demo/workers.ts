import { ApplicationWorker, Current, on, worker } from 'pillion';
import { recordDelivery } from './deliveries';
import { createOrganizations } from './organizations';

on('startup', createOrganizations);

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

@worker({
  name: 'Demo::InvoiceWorker',
  featureCategory: 'billing',
  urgency: 'low',
  idempotent: true,
  loggableArguments: [0],
})
export class InvoiceWorker extends ApplicationWorker {
  // It knows nothing of maintenance: while its organization is in that state, it is not called.
  async perform(invoice: number) {
    const organization = await Current.organization<{ name: string }>();
    await recordDelivery(`Invoice ${invoice} of ${organization?.name}`);
  }
}
