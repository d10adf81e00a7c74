include $(BR2_EXTERNAL_SATACCT_PATH)/package/satacct/satacct.mk
