/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IXS_DEVICE_H
#define IXS_DEVICE_H

int ixs_device_register(void);
void ixs_device_unregister(void);

#endif
