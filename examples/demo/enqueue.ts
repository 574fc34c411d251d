import { createDeliveries } from './deliveries';
import { ReceiptWorker, WelcomeWorker } from './workers';

async function enqueue() {
  await createDeliveries();
  console.log('A job to run now:     ', await WelcomeWorker.performAsync('Ada'));
  console.log('Two in bulk:          ', ...(await WelcomeWorker.performBulk([['Grace'], ['Yukihiro']])));
  console.log('One in four seconds:  ', await WelcomeWorker.performIn(4, 'Brendan'));
  console.log('One that fails twice: ', await ReceiptWorker.performAsync(1042));
}

void enqueue();
